#pragma once

#include <cstddef>
#include <optional>

#include "analysis/core/context.h"
#include "analysis/summary/report.h"

namespace testscope::analysis {

// The current status of the default branch.
struct DefaultBranchStatus {
  std::optional<bool> is_failing;  // True if any lane is failing; unset if no lane has a status.
  bool is_unfinished = false;      // True if the latest run of any lane is unfinished.
  bool is_skipped = false;         // True if the latest run of any lane skipped all of its tests.
  // Counts of the known tests by latest verdict, so a partial run does not reduce them.
  size_t passed = 0, failed = 0;
  size_t flaky = 0;
  Percent coverage_pct;
};

// The period of `context` must end now. Runs that are dated later can only worsen the status.
DefaultBranchStatus GetDefaultBranchStatus(const Context& context);

}  // namespace testscope::analysis
