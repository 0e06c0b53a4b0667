#include "analysis/summary/default_branch_status.h"

#include <utility>
#include <vector>

#include "analysis/suite/line_coverage.h"
#include "analysis/summary/future_runs.h"
#include "analysis/summary/state_transitions.h"

namespace testscope::analysis {

DefaultBranchStatus GetDefaultBranchStatus(const Context& context) {
  std::optional<bool> is_failing;
  bool is_unfinished = false;
  bool is_skipped = false;
  TestSet passed, failed;
  for (const Lane& lane : context.timeline.lanes) {
    if (const Entry* status_entry = FindStatusEntry(context, lane)) {
      is_failing = is_failing.value_or(false) || status_entry->failed();
    }
    is_unfinished = is_unfinished || FindUnfinishedEntry(lane) != nullptr;
    is_skipped = is_skipped || FindSkippedEntry(lane) != nullptr;
    for (const auto& [entry, tests] : lane.known_at_end) {
      passed |= tests & entry->results->passed;
      failed |= tests & entry->results->failed;
    }
  }
  std::vector<TestId> open_tests;
  for (const FailureStreak* streak :
       FindOpenStreaksWithoutVerdict(context.timeline, context.streaks))
    open_tests.push_back(streak->test);
  failed |= TestSet::FromIds(std::move(open_tests));
  for (const Run* run : FindFutureRunsWithoutPass(*context.history, context)) {
    if (run->has_outcome()) {
      is_failing = true;
    } else {
      is_unfinished = true;
    }
  }
  return {
      .is_failing = is_failing,
      .is_unfinished = is_unfinished,
      .is_skipped = is_skipped,
      .passed = (passed - failed).size(),
      .failed = failed.size(),
      .flaky = context.classification.flaky.size(),
      .coverage_pct = ComputeLatestCoverage(context.timeline.all.GetEntriesIn(Period::kCurrent))};
}

}  // namespace testscope::analysis
