#include "store/tables/failed_attempts.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <optional>
#include <ranges>

#include "store/codec/attempts_block.h"
#include "store/codec/record.h"
#include "store/sql/key_lookup.h"
#include "store/tables/jobs.h"

namespace testscope::store {
namespace {

struct JobRowFailures {
  JobId job{};  // For a segment, the id of its head row.
  JobId row{};
  std::optional<std::vector<FailedAttempt>> attempts;  // Unset if the prefix was too short.
};
using FailureRowsByRun = absl::flat_hash_map<RunId, std::vector<JobRowFailures>>;

// Returns the length of a prefix of the jobs' attempts that usually contains the failed ones.
int64_t EstimateFailurePrefixBytes(std::span<const Run* const> runs) {
  constexpr int64_t kMinBytes = 1024, kBytesPerFailedTest = 256, kMaxBytes = 1 << 30;
  int64_t failed_test_count = 0;
  for (const Run* run : runs)
    failed_test_count = std::max(failed_test_count, run->counts.failed + run->counts.flaky);
  return std::min(kMinBytes + failed_test_count * kBytesPerFailedTest, kMaxBytes);
}

// Omits the rows that are known to have no failed attempt.
Result<FailureRowsByRun> SelectJobRowFailures(Connection& db, ProjectId project,
                                              std::span<const Run* const> runs) {
  static const KeyLookup kLookup(
      "SELECT run, id, head, substr(attempts, 1, CAST($2 AS INTEGER)) FROM jobs "
      "WHERE project = $1 AND run = ",
      /*shared_param_count=*/2);
  std::vector<int64_t> run_ids;
  for (const Run* run : runs) run_ids.push_back(ToUnderlying(run->id));
  std::ranges::sort(run_ids);
  const int64_t prefix_bytes = EstimateFailurePrefixBytes(runs);
  FailureRowsByRun rows;
  TRY(kLookup.SelectRows(db, {project, prefix_bytes}, run_ids, [&](const Row& row) -> Status {
    JobRowFailures failures{.row = row.GetAs<JobId>(1)};
    const std::string_view prefix = row.GetBytes(3);
    if (std::ssize(prefix) < prefix_bytes || ContainsFailedAttempts(prefix)) {
      failures.attempts = TRY(DecodeFailedAttempts(prefix));
      if (failures.attempts->empty()) return {};
    }
    failures.job = TRY(DecodeRecord<JobHeader>(row.GetBytes(2))).segment_of.value_or(failures.row);
    rows[row.GetAs<RunId>(0)].push_back(std::move(failures));
    return {};
  }));
  return rows;
}

Result<std::vector<FailedAttempt>> ReadAllRowFailures(Connection& db, ProjectId project,
                                                      JobId row) {
  const auto block = TRY(
      db.QueryBytes("SELECT attempts FROM jobs WHERE project = $1 AND id = $2", {project, row}));
  return DecodeFailedAttempts(block.value_or(""));
}

// Returns the failed attempts of the job that has `rows`.
Result<std::vector<FailedAttempt>> MergeJobRowFailures(Connection& db, ProjectId project,
                                                       std::span<JobRowFailures> rows) {
  std::vector<FailedAttempt> attempts;
  for (JobRowFailures& row : rows) {
    if (!row.attempts) row.attempts = TRY(ReadAllRowFailures(db, project, row.row));
    attempts.append_range(*row.attempts | std::views::as_rvalue);
  }
  if (!std::ranges::is_sorted(attempts, {}, &FailedAttempt::fingerprint))
    std::ranges::stable_sort(attempts, {}, &FailedAttempt::fingerprint);
  const auto are_different_attempts_of_one_test = [](const auto& left, const auto& right) {
    return left.fingerprint == right.fingerprint && left != right;
  };
  const bool is_segmented = rows.front().row != rows.front().job;
  if (!is_segmented ||
      std::ranges::adjacent_find(attempts, are_different_attempts_of_one_test) == attempts.end())
    return attempts;

  // In a job with segments, the order of a test's attempts depends on their other columns.
  absl::flat_hash_set<FingerprintId> fingerprints;
  for (const FailedAttempt& attempt : attempts) fingerprints.insert(attempt.fingerprint);
  StoredJob job = TRY(ReadJob(db, project, rows.front().job,
                              [&](FingerprintId id) { return fingerprints.contains(id); }));
  attempts.clear();
  for (Attempt& attempt : job.attempts) {
    if (attempt.verdict < Verdict::kFlaky) continue;
    attempts.push_back(
        {attempt.fingerprint, ToUnderlying(attempt.failure), std::move(attempt.headline)});
  }
  return attempts;
}

}  // namespace

Result<std::vector<std::vector<FailedAttempt>>> ReadFailedAttempts(
    Connection& db, ProjectId project, std::span<const Run* const> runs) {
  FailureRowsByRun rows_by_run = TRY(SelectJobRowFailures(db, project, runs));
  std::vector<std::vector<FailedAttempt>> attempts_by_run(runs.size());
  for (size_t index = 0; index < runs.size(); ++index) {
    std::vector<JobRowFailures>& rows = rows_by_run[runs[index]->id];
    std::ranges::sort(rows, {}, [](const auto& row) { return std::pair(row.job, row.row); });
    const auto have_same_job = [](const auto& left, const auto& right) {
      return left.job == right.job;
    };
    for (const std::span<JobRowFailures> job_rows : rows | std::views::chunk_by(have_same_job)) {
      std::vector<FailedAttempt> attempts = TRY(MergeJobRowFailures(db, project, job_rows));
      attempts_by_run[index].append_range(attempts | std::views::as_rvalue);
    }
  }
  return attempts_by_run;
}

}  // namespace testscope::store
