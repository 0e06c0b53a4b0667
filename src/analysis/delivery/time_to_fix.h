#pragma once

#include <vector>

#include "analysis/core/context.h"
#include "analysis/summary/report.h"

namespace testscope::analysis {

// The failure streaks that count toward time to fix. A streak of a flaky test counts only if it is
// persistent.
struct FixStreaks {
  // Streaks that ended in either period. If one commit ended several streaks of a test, only the
  // longest is included.
  std::vector<const FailureStreak*> fixed;
  std::vector<const FailureStreak*> open;  // The oldest open streak of each test.
};

FixStreaks FindFixStreaks(const Context& context, const Scope& scope);

void MeasureTimeToFix(const FixStreaks& fix_streaks, DeliveryMetrics& metrics);

// Sets `fixed_tests`, `oldest_open` and `open_by_age` in `delivery`.
void ListFixesAndOpenFailures(const Context& context, const FixStreaks& fix_streaks,
                              Delivery& delivery);

}  // namespace testscope::analysis
