#include "analysis/search/test_records.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "analysis/core/run_rules.h"
#include "analysis/search/test_status.h"
#include "model/default_branch.h"

namespace testscope::analysis {
namespace {

constexpr Millis kTimingWindow = std::chrono::days(30);

// Sets `runs` and `cycles`. A long history does not fit the CPU cache, so each run is visited once.
void IndexEligibleRuns(const History& history, const Query& query, TestHistory& test_history) {
  struct LaneRuns {
    std::vector<const Run*> default_branch_runs;
    std::vector<uint32_t> default_branch_indexes, other_indexes;
  };
  struct CycleRuns {
    std::vector<uint32_t> indexes;
    std::map<std::string_view, LaneRuns> lanes;
  };
  const std::string default_branch = ResolveDefaultBranch(history, query.until);
  std::map<std::string_view, CycleRuns> runs_by_cycle;
  for (const Run* run : SelectEligibleRuns(history, query)) {
    if (run->counts.tests() == 0 || !query.HasCycle(run->cycle)) continue;
    const auto index = static_cast<uint32_t>(test_history.runs.size());
    test_history.runs.push_back(run);
    CycleRuns& cycle = runs_by_cycle[run->cycle];
    cycle.indexes.push_back(index);
    LaneRuns& lane = cycle.lanes[run->environment];
    if (!CountsForBranch(*run, default_branch)) {
      lane.other_indexes.push_back(index);
      continue;
    }
    lane.default_branch_runs.push_back(run);
    if (!IsRerunOfOlderCommit(lane.default_branch_runs))
      lane.default_branch_indexes.push_back(index);
  }
  for (auto& [name, cycle] : runs_by_cycle) {
    CycleRunIndexes& indexes = test_history.cycles.emplace_back(std::move(cycle.indexes));
    for (const auto member : {&LaneRuns::default_branch_indexes, &LaneRuns::other_indexes}) {
      for (auto& [environment, lane] : cycle.lanes) {
        if (!(lane.*member).empty()) indexes.status_lanes.push_back(std::move(lane.*member));
      }
      if (!indexes.status_lanes.empty()) break;
    }
  }
}

// Sets `test_set_groups` and `digests_with_failures`.
void IndexDigests(TestHistory& test_history) {
  absl::flat_hash_map<uint64_t, size_t> index_by_hash;
  std::vector<TestSetGroup>& groups = test_history.test_set_groups;
  size_t group_index = 0;
  for (const RunDigest* digest : test_history.digests.by_run_index) {
    if (groups.empty() ||
        groups[group_index].representative->test_set_hash != digest->test_set_hash) {
      group_index = index_by_hash.try_emplace(digest->test_set_hash, groups.size()).first->second;
      if (group_index == groups.size()) groups.push_back({digest});
    }
    ++groups[group_index].run_count;
    if (!digest->failed.empty()) test_history.digests_with_failures.push_back(digest);
  }
}

// Maps each test of a set to a consecutive zero-based index, in ascending id order.
class DenseTestIndex {
 public:
  explicit DenseTestIndex(const TestSet& tests) {
    for (const TestId test : tests) indexes_.resize(ToUnderlying(test) + 1, size_++);
  }

  size_t size() const { return size_; }
  size_t operator[](TestId test) const { return indexes_[ToUnderlying(test)]; }

 private:
  std::vector<uint32_t> indexes_;
  uint32_t size_ = 0;
};

// Returns the digests of the runs that started within 30 days of their cycle's last run.
std::vector<const RunDigest*> SelectRecentRuns(const TestHistory& test_history) {
  std::vector<const RunDigest*> recent;
  for (const CycleRunIndexes& cycle : test_history.cycles) {
    const auto get_start = [&](uint32_t index) { return test_history.runs[index]->start; };
    const Instant expiry = get_start(cycle.all.back()) - kTimingWindow;
    for (auto index = std::ranges::upper_bound(cycle.all, expiry, {}, get_start);
         index != cycle.all.end(); ++index)
      recent.push_back(test_history.digests.by_run_index[*index]);
  }
  return recent;
}

// Returns the timing of each of `tests` over the 30 days up to its last pass, in ascending id
// order.
std::vector<Timing> ComputeLastPassTimings(const TestHistory& test_history, const TestSet& tests) {
  const DenseTestIndex dense_index(tests);
  std::vector<Instant> last_pass_times(dense_index.size());
  std::vector<std::vector<uint32_t>> durations(dense_index.size());
  TestSet unfinished = tests;
  for (size_t index = test_history.runs.size(); index-- > 0 && !unfinished.empty();) {
    const RunDigest& digest = *test_history.digests.by_run_index[index];
    if (!unfinished.Intersects(digest.passed)) continue;
    const Instant start = test_history.runs[index]->start;
    TestSet finished;
    digest.VisitPasses(unfinished & digest.passed, [&](TestId test, uint32_t ms) {
      const size_t test_index = dense_index[test];
      if (durations[test_index].empty()) last_pass_times[test_index] = start;
      last_pass_times[test_index] - start < kTimingWindow ? durations[test_index].push_back(ms)
                                                          : finished.Append(test);
    });
    if (!finished.empty()) unfinished = unfinished - finished;
  }
  std::vector<Timing> timings;
  timings.reserve(durations.size());
  for (auto& samples : durations) timings.push_back(ComputeTiming(std::move(samples)));
  return timings;
}

// Applies ComputeLastPassTimings to each of `tests` for which `get_timing(test)` has no samples.
template <class TimingAccessor>
void FillMissingTimings(const TestHistory& test_history, const TestSet& tests,
                        TimingAccessor get_timing) {
  TestSet tests_without_timing;
  for (const TestId test : tests) {
    if (get_timing(test).sample_count == 0) tests_without_timing.Append(test);
  }
  const std::vector<Timing> timings = ComputeLastPassTimings(test_history, tests_without_timing);
  auto next_timing = timings.begin();
  for (const TestId test : tests_without_timing) get_timing(test) = *next_timing++;
}

}  // namespace

Result<TestHistory> LoadTestHistory(const History& history, const Query& query,
                                    DigestCache& cache) {
  TestHistory test_history{.timings = cache.timings(), .id_limit = history.catalog().id_limit()};
  IndexEligibleRuns(history, query, test_history);
  test_history.digests = TRY(cache.Load(history, test_history.runs));
  IndexDigests(test_history);
  return test_history;
}

TestSet CollectTests(const TestHistory& test_history) {
  TestSet tests;
  for (const TestSetGroup& group : test_history.test_set_groups)
    tests |= group.representative->tests();
  return tests;
}

std::vector<TestRecord> BuildTestRecords(const TestHistory& test_history, const TestSet& tests) {
  const DenseTestIndex dense_index(tests);
  std::vector<TestRecord> records;
  for (const TestId test : tests) records.push_back({test});
  const auto get_record = [&](TestId test) -> TestRecord& { return records[dense_index[test]]; };

  for (const TestSetGroup& group : test_history.test_set_groups) {
    for (const TestId test : group.representative->FilterPresentTests(tests))
      get_record(test).run_count += group.run_count;
  }
  for (const RunDigest* digest : test_history.digests_with_failures) {
    if (!tests.Intersects(digest->failed)) continue;
    for (const TestId test : tests & digest->failed) ++get_record(test).failure_count;
  }
  const std::vector<TestStatus> statuses = FindTestStatuses(test_history, tests);
  for (TestRecord& record : records) {
    record.last_verdict = statuses[ToUnderlying(record.test)].verdict;
    record.removed = statuses[ToUnderlying(record.test)].removed;
  }

  // The timing cache covers all tests, so it is faster only if many of them are requested.
  constexpr size_t kMinCachedTimingCount = 5000;
  if (records.size() >= kMinCachedTimingCount) {
    const std::vector<Timing> timings = ComputeTestTimings(test_history, tests);
    for (TestRecord& record : records) record.timing = timings[ToUnderlying(record.test)];
    return records;
  }
  std::vector<std::vector<uint32_t>> durations(records.size());
  for (const RunDigest* digest : SelectRecentRuns(test_history)) {
    digest->VisitPasses(
        tests, [&](TestId test, uint32_t ms) { durations[dense_index[test]].push_back(ms); });
  }
  for (size_t i = 0; i < records.size(); ++i)
    records[i].timing = ComputeTiming(std::move(durations[i]));
  FillMissingTimings(test_history, tests,
                     [&](TestId test) -> Timing& { return get_record(test).timing; });
  return records;
}

std::vector<int64_t> CountFailuresByTest(const TestHistory& test_history) {
  std::vector<int64_t> counts(test_history.id_limit);
  for (const RunDigest* digest : test_history.digests_with_failures) {
    for (const TestId test : digest->failed) ++counts[ToUnderlying(test)];
  }
  return counts;
}

std::vector<Timing> ComputeTestTimings(const TestHistory& test_history, const TestSet& tests) {
  std::vector<Timing> timings =
      test_history.timings->ComputeTimings(SelectRecentRuns(test_history), test_history.id_limit);
  FillMissingTimings(test_history, tests,
                     [&](TestId test) -> Timing& { return timings[ToUnderlying(test)]; });
  return timings;
}

}  // namespace testscope::analysis
