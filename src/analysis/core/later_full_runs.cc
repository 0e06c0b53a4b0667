#include "analysis/core/later_full_runs.h"

#include <algorithm>

#include "analysis/core/run_rules.h"

namespace testscope::analysis {

void LaterFullRuns::AddRun(const Run& run, bool partial) {
  // A crashed job may have ended before it ran all of its tests.
  if (run.crashed || run.counts.executed() == 0 || !CoversFullSuite(run, partial) ||
      SpansMaxStageDelay())
    return;
  if (!ConfirmRemovals(run)) runs_.push_back(&run);
  first_start_ = std::min(first_start_, run.start);
  last_start_ = std::max(last_start_, run.start);
}

bool LaterFullRuns::ConfirmRemovals(const Run& last_run) const {
  return SpansMaxStageDelay() ||
         std::ranges::any_of(runs_, [&](const Run* run) { return HasAllStages(*run, last_run); });
}

bool LaterFullRuns::SpansMaxStageDelay() const {
  return !runs_.empty() && last_start_ - first_start_ >= kMaxStageDelay;
}

}  // namespace testscope::analysis
