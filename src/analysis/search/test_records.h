#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "analysis/cache/digest_cache.h"
#include "analysis/core/query.h"
#include "analysis/duration/timings.h"

namespace testscope::analysis {

// A group of runs that contain exactly the same tests.
struct TestSetGroup {
  const RunDigest* representative = nullptr;
  int64_t run_count = 0;
};

// The runs of one cycle, as ascending indexes into TestHistory::runs.
struct CycleRunIndexes {
  std::vector<uint32_t> all;
  // For each environment, the runs that determine the status of tests: those of the default branch,
  // or of all branches if the cycle has none there. No list is empty.
  std::vector<std::vector<uint32_t>> status_lanes;
};

// All runs of the query's cycles up to `query.until`, regardless of age, with their digests.
struct TestHistory {
  std::vector<const Run*> runs;  // Ordered oldest first.
  Digests digests;               // One digest per element of `runs`.
  std::vector<TestSetGroup> test_set_groups;
  std::vector<const RunDigest*> digests_with_failures;
  std::vector<CycleRunIndexes> cycles;
  std::shared_ptr<TimingCache> timings;
  size_t id_limit = 0;  // See Catalog::id_limit.
};

Result<TestHistory> LoadTestHistory(const History& history, const Query& query, DigestCache& cache);

// Returns the tests that occur in any run of `test_history`.
TestSet CollectTests(const TestHistory& test_history);

// The summary of one test that test lists display.
struct TestRecord {
  TestId test{};
  int64_t run_count = 0;
  int64_t failure_count = 0;
  std::optional<Verdict> last_verdict;  // See TestStatus.
  bool removed = false;
  // Covers the passes in the 30 days up to the cycle's last run. If there are none, covers the 30
  // days up to the test's last pass.
  Timing timing;
};

// Returns the records of `tests`, sorted by id. Takes time proportional to the number of tests
// times the number of runs.
std::vector<TestRecord> BuildTestRecords(const TestHistory& test_history, const TestSet& tests);

// Each of these functions computes one TestRecord field, indexed by TestId, and is fast for any
// number of tests.
std::vector<int64_t> CountFailuresByTest(const TestHistory& test_history);
std::vector<Timing> ComputeTestTimings(const TestHistory& test_history, const TestSet& tests);

}  // namespace testscope::analysis
