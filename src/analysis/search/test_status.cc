#include "analysis/search/test_status.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <ranges>

#include "analysis/core/later_full_runs.h"

namespace testscope::analysis {
namespace {

// Merges the statuses of `tests` in one lane into `statuses`. A test is removed from the lane if
// later runs confirm it, or if it last ran at or before `expiry`.
void MergeLaneStatuses(const TestHistory& test_history, const std::vector<uint32_t>& run_indexes,
                       Instant expiry, TestSet tests, std::vector<TestStatus>& statuses) {
  absl::flat_hash_set<uint64_t> visited_test_sets;
  LaterFullRuns later_runs;
  for (const uint32_t index : run_indexes | std::views::reverse) {
    if (tests.empty()) return;
    const Run& run = *test_history.runs[index];
    const RunDigest& digest = *test_history.digests.by_run_index[index];
    if (visited_test_sets.insert(digest.test_set_hash).second) {
      const bool removed = run.start <= expiry || later_runs.ConfirmRemovals(run);
      const TestSet present_tests = digest.FilterPresentTests(tests);
      for (const TestId test : present_tests) {
        TestStatus& status = statuses[ToUnderlying(test)];
        const Verdict verdict = digest.GetVerdict(test);
        if (!status.verdict ||
            (status.removed != removed ? status.removed : verdict > status.verdict))
          status = {verdict, removed};
      }
      tests = tests - present_tests;
    }
    later_runs.AddRun(run, run.partial);
  }
}

}  // namespace

std::vector<TestStatus> FindTestStatuses(const TestHistory& test_history, const TestSet& tests) {
  if (tests.empty()) return {};
  std::vector<TestStatus> statuses(size_t{tests.words().back().index + 1} * TestSet::kWordBits);
  for (const CycleRunIndexes& cycle : test_history.cycles) {
    // Tests expire relative to the cycle's last run, so that an idle project keeps its tests.
    Instant last_start = Instant::min();
    for (const auto& run_indexes : cycle.status_lanes)
      last_start = std::max(last_start, test_history.runs[run_indexes.back()]->start);
    for (const auto& run_indexes : cycle.status_lanes)
      MergeLaneStatuses(test_history, run_indexes, last_start - kKnownTestLifetime, tests,
                        statuses);
  }
  return statuses;
}

}  // namespace testscope::analysis
