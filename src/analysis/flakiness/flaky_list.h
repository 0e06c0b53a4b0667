#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "analysis/core/statistics.h"
#include "analysis/core/test_ref.h"
#include "analysis/flakiness/flake_model.h"
#include "base/time.h"
#include "model/execution.h"
#include "model/ids.h"

namespace testscope::analysis {

// The evidence that a test is flaky. Any nonzero count is sufficient.
struct FlakyEvidence {
  int64_t retry_passes = 0;   // Number of runs in which the test passed on a retry.
  int64_t mixed_commits = 0;  // Number of commits on which it both passed and failed in one lane.
  // Short failure streaks in default-branch lanes that had at least three.
  int64_t short_streaks = 0;

  bool any() const { return retry_passes + mixed_commits + short_streaks > 0; }
};

// Returns one phrase for each kind of `evidence`, such as "passed on a retry in 3 runs".
std::vector<std::string> DescribeEvidence(const FlakyEvidence& evidence);

// The CI time that a flaky test wasted.
struct FlakyCost {
  Millis retry_time{};
  double failed_run_ms =
      0;  // Its share of the CI time of runs that failed only because of flaky tests.
  int64_t retries = 0;
  int64_t red_runs = 0;
  std::vector<std::string> branches;  // The branches of those failed runs, sorted.

  int64_t total_ms() const { return retry_time.count() + std::llround(failed_run_ms); }
  double minutes() const { return ToMinutes(retry_time + FractionalMillis(failed_run_ms)); }
};

struct RunVerdict {
  RunId run{};
  Verdict verdict = Verdict::kPassed;
};

// A flaky test and its statistics. The counts cover the whole classification window; `cost` covers
// only the current period.
struct FlakyTest {
  TestRef test;
  FlakyEvidence evidence;
  FlakyCost cost;
  int64_t passed = 0;
  int64_t failed = 0;
  int64_t flips = 0;     // Consecutive outcomes that differ, within one branch and environment.
  double flip_rate = 0;  // `flips` as a fraction (0 to 1) of all consecutive outcome pairs.
  std::vector<RunVerdict> history;  // At most the last 30 verdicts, oldest first. Never empty.
  std::vector<std::string> owners;
  std::string message;  // The message of the latest failed attempt, excluding failures in outages.
  RunId message_run{};
  bool is_resolved = false;  // The clean runs since its last flake refute its earlier rate.
  FlakeRate flake_rate;
};

struct RatedTest {
  TestRef test;
  FlakeRate flake_rate;
  bool flaky = false, broken = false;
};

struct BrokenTest {
  TestRef test;
  std::string environment;  // The environment of the lane with the longest failure streak.
  int64_t failing_runs = 0;
  Instant since;
  std::string message;
  RunId run{};  // The latest run of the streak.
  std::vector<std::string> owners;
};

struct FlakyList {
  Instant classified_from;
  Instant until;
  int64_t runs_analyzed = 0;  // Counts only runs that have results.
  int64_t tests_analyzed = 0;
  std::vector<FlakyTest> items;    // Sorted by descending cost.
  std::vector<BrokenTest> broken;  // Sorted by descending streak length.
};

}  // namespace testscope::analysis
