#pragma once

#include <vector>

#include "analysis/core/context.h"
#include "analysis/summary/report.h"

namespace testscope::analysis {

struct FailedRunCause {
  const Entry* entry = nullptr;
  Cause cause = Cause::kNoTests;
  // The failures that caused the run to fail: those that are not quarantined, or all failures if
  // every one is quarantined.
  std::vector<const FailureRecord*> blocking_failures;
};

// Returns the failed runs of `period`, oldest first, each with the highest-priority cause among its
// blocking failures.
Result<std::vector<FailedRunCause>> FindFailureCauses(const Context& context, Period period);

// Sets every field of `signal` except the flaky test costs.
void CountFailureCauses(const Context& context, const std::vector<FailedRunCause>& current,
                        const std::vector<FailedRunCause>& previous, Signal& signal);

}  // namespace testscope::analysis
