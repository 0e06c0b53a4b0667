#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/core/context.h"
#include "analysis/summary/report.h"
#include "model/history.h"

namespace testscope::analysis {

// The current time in tests: a Monday, 00:00 UTC.
inline constexpr Instant kNow = FromEpochMillis(17'280'000'000);
inline constexpr double kSecondsPerDay = 86'400;

Instant GetTimeDaysAgo(double days);

// Describes one run of a TableHistory.
struct RunRow {
  double days_ago = 0;  // Start time, in days before kNow.
  // One token per test, in the order alpha, beta, gamma, delta, t5 and so on: P passed, F failed, S
  // skipped, R passed on a retry, - absent. Optional suffixes are "@900" (duration in
  // milliseconds), ":a_message" (failure message), "#12" (failing line, by default 1) and "*20"
  // (repeat count).
  std::string verdicts;
  std::optional<std::string> commit;  // Defaults to a unique commit.
  std::string branch = "main";
  std::string base_branch;  // If set, the run belongs to a pull request.
  std::string environment;
  std::string cycle = "api";
  std::optional<RunStatus> status;  // Defaults to kFailed if a test failed, otherwise kPassed.
  double wall_seconds = 60;
  std::vector<Stage> stages;
  LineTotals coverage;
  SuiteScope suite_scope = SuiteScope::kUnspecified;
};

// An in-memory History for tests. Rows must be added oldest first.
class TableHistory final : public History {
 public:
  TableHistory(std::initializer_list<RunRow> rows = {});

  Run& AddRun(const RunRow& row);
  // Returns the fingerprint of the test in the zero-based `column` of `cycle`.
  FingerprintId GetColumnFingerprint(size_t column, const std::string& cycle = "api");
  void AddMark(std::string_view message, Cause cause, TestId test = {});
  // Marks the failure mode that the test in `column` has in the latest run.
  void AddModeMark(size_t column, Cause cause);

  // Builds the report for `query`. The period defaults to the week up to kNow.
  Report AnalyzeRuns(Query query = {});

  std::span<const Run* const> runs() const override { return run_pointers_; }
  const Catalog& catalog() const override { return test_catalog; }
  std::string_view default_branch_setting() const override { return default_branch; }
  Status ReadResults(const Run& run, Results& out) const override;
  Result<std::vector<std::vector<FailedAttempt>>> ReadFailedAttempts(
      std::span<const Run* const> runs) const override;
  Result<std::vector<Failure>> ReadFailures(std::span<const int64_t> hashes) const override;

  Catalog test_catalog;
  Annotations annotations;
  std::string default_branch;
  mutable std::atomic<int> read_count = 0;
  mutable std::atomic<int> attempt_read_count = 0;
  mutable std::atomic<int> failure_read_count = 0;

 private:
  std::deque<Run> runs_;
  std::vector<const Run*> run_pointers_;
  std::vector<Results> results_;
  std::vector<std::vector<FailedAttempt>> failed_attempts_;
  std::map<int64_t, Failure> failures_;
  std::map<std::string, std::vector<FingerprintId>> columns_;
  DigestCache cache_{size_t{1} << 30};
};

template <class List>
std::vector<std::string> GetTestNames(const List& list) {
  std::vector<std::string> names;
  names.reserve(list.size());
  for (const auto& item : list) names.push_back(item.test.name());
  return names;
}

}  // namespace testscope::analysis
