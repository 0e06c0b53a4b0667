#include "analysis/flakiness/test_stability.h"

#include "analysis/core/run_rules.h"

namespace testscope::analysis {

TestStability MeasureTestStability(const Timeline& timeline, TestId test) {
  TestStability stability;
  for (const Entry& entry : timeline.GetEntriesIn(Period::kCurrent)) {
    const RunDigest& results = *entry.results;
    if (IsOutage(*entry.run) || !(results.passed.Contains(test) || results.failed.Contains(test))) {
      continue;
    }
    ++stability.run_count;
    ++stability.consecutive_passes;
    if (results.GetVerdict(test) == Verdict::kPassed) continue;
    ++stability.failure_count;
    stability.consecutive_passes = 0;
    stability.last_failure_time = entry.start();
  }
  return stability;
}

}  // namespace testscope::analysis
