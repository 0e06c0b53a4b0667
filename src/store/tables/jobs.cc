#include "store/tables/jobs.h"

#include <absl/container/flat_hash_map.h>
#include <boost/algorithm/apply_permutation.hpp>

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <set>

#include "store/codec/block.h"
#include "store/tables/failures.h"
#include "store/tables/job_rows.h"
#include "store/tables/waiting_steps.h"

namespace testscope::store {
namespace {

AttemptLocation GetAttemptLocation(const StoredJob& job, uint32_t index) {
  return job.locations.empty() ? AttemptLocation{job.id, index} : job.locations[index];
}

void AppendSegment(StoredJob& segment, StoredJob& job) {
  for (uint32_t index = 0; index < segment.attempts.size(); ++index)
    job.locations.push_back(GetAttemptLocation(segment, index));
  std::ranges::move(std::exchange(segment.attempts, {}), std::back_inserter(job.attempts));
}

// `rows` must be ordered by id.
Result<std::vector<StoredJob>> MergeJobRows(std::vector<StoredJob> rows) {
  std::map<JobId, size_t> attempt_counts;
  for (const StoredJob& row : rows) {
    if (row.header.segment_of) attempt_counts[*row.header.segment_of] += row.attempts.size();
  }
  for (StoredJob& row : rows) {
    if (!row.header.segment_of) continue;
    const auto head = std::ranges::lower_bound(rows, *row.header.segment_of, {}, &StoredJob::id);
    if (head == rows.end() || head->id != *row.header.segment_of) {
      return Fail(ErrorKind::kCorrupt, "the head of job {} is missing",
                  ToUnderlying(*row.header.segment_of));
    }
    head->attempts.reserve(attempt_counts[head->id]);
    head->locations.reserve(attempt_counts[head->id]);
    AppendSegment(row, *head);
  }
  std::erase_if(rows, [](const StoredJob& row) { return row.header.segment_of.has_value(); });
  for (StoredJob& job : rows) SortJobAttempts(job);
  return rows;
}

std::unexpected<Error> MakeMissingJobError(JobId id) {
  return Fail(ErrorKind::kCorrupt, "job {} is missing", ToUnderlying(id));
}

Result<StoredJob> ReadJobRow(Connection& db, ProjectId project, JobId id,
                             const FingerprintFilter& filter) {
  auto rows = TRY(SelectJobRows(db, "project = $1 AND id = $2", {project, id}, filter));
  if (rows.empty()) return MakeMissingJobError(id);
  return std::move(rows.front());
}

std::vector<uint32_t> SelectAttemptIndexes(const StoredJob& job, const FingerprintFilter& filter) {
  std::vector<uint32_t> indexes;
  for (uint32_t index = 0; index < job.attempts.size(); ++index) {
    if (!filter || filter(job.attempts[index].fingerprint)) indexes.push_back(index);
  }
  return indexes;
}

}  // namespace

void SortJobAttempts(StoredJob& job) {
  const bool is_segmented = job.header.segments.has_value();
  if (!is_segmented) {
    if (std::ranges::is_sorted(job.attempts, {}, &Attempt::fingerprint)) return;
    for (auto index = static_cast<uint32_t>(job.locations.size()); index < job.attempts.size();
         ++index)
      job.locations.push_back({job.id, index});
  }
  const auto precedes = [&](const Attempt& left, const Attempt& right) {
    if (left.fingerprint != right.fingerprint) return left.fingerprint < right.fingerprint;
    return is_segmented && MakeCaseSortKey(left) < MakeCaseSortKey(right);
  };
  if (std::ranges::is_sorted(job.attempts, precedes)) return;
  std::vector<ptrdiff_t> order(job.attempts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](ptrdiff_t left_index, ptrdiff_t right_index) {
    return precedes(job.attempts[left_index], job.attempts[right_index]);
  });
  std::vector<ptrdiff_t> location_order = order;
  boost::algorithm::apply_permutation(job.attempts, order);
  boost::algorithm::apply_permutation(job.locations, location_order);
}

Result<std::optional<RunId>> FindRunByJobHash(Connection& db, ProjectId project,
                                              std::string_view content_hash) {
  // The "+ 0" prevents SQLite from scanning the run index to compute MIN.
  const auto run =
      TRY(db.QueryInteger("SELECT MIN(run + 0) FROM jobs WHERE project = $1 AND content_hash = $2",
                          {project, content_hash}));
  return run ? std::optional(RunId{*run}) : std::nullopt;
}

Result<std::vector<StoredJob>> ReadRunJobs(Connection& db, ProjectId project, RunId run,
                                           const FingerprintFilter& filter) {
  return MergeJobRows(TRY(SelectJobRows(db, "project = $1 AND run = $2", {project, run}, filter)));
}

Result<StoredJob> ReadJob(Connection& db, ProjectId project, JobId id,
                          const FingerprintFilter& filter) {
  StoredJob job = TRY(ReadJobRow(db, project, id, filter));
  if (job.header.segments) {
    for (const JobId segment_id : TRY(ListSegments(db, {project, id}))) {
      StoredJob segment = TRY(ReadJobRow(db, project, segment_id, filter));
      AppendSegment(segment, job);
    }
  }
  SortJobAttempts(job);
  return job;
}

Result<JobHeader> ReadJobHeader(Connection& db, ProjectId project, JobId id) {
  const auto record =
      TRY(db.QueryBytes("SELECT head FROM jobs WHERE project = $1 AND id = $2", {project, id}));
  if (!record) return MakeMissingJobError(id);
  return DecodeRecord<JobHeader>(*record);
}

Result<std::vector<JobHeader>> ReadCiRunJobHeaders(Connection& db, ProjectId project,
                                                   std::string_view ci_run) {
  std::vector<JobHeader> headers;
  TRY(
      db.Query("SELECT head FROM jobs WHERE project = $1 AND run IN "
               "(SELECT id FROM runs WHERE project = $1 AND ci_run = $2)",
               {project, ci_run}, [&](const Row& row) -> Status {
                 JobHeader header = TRY(DecodeRecord<JobHeader>(row.GetBytes(0)));
                 if (!header.segment_of) headers.push_back(std::move(header));
                 return {};
               }));
  return headers;
}

Result<std::vector<AttemptExtras>> ReadAttemptExtras(Connection& db, const StoredJob& job,
                                                     const FingerprintFilter& filter) {
  const std::vector<uint32_t> indexes = SelectAttemptIndexes(job, filter);
  std::vector<AttemptExtras> extras;
  if (indexes.empty()) return extras;
  std::map<JobId, absl::flat_hash_map<uint32_t, uint32_t>> job_indexes_by_row;
  for (const uint32_t index : indexes) {
    const AttemptLocation location = GetAttemptLocation(job, index);
    job_indexes_by_row[location.row][location.index] = index;
  }
  for (const auto& [row, job_indexes] : job_indexes_by_row) {
    auto row_extras = TRY(ReadRowExtras(db, {job.project, row}));
    for (AttemptExtras& entry : row_extras) {
      if (const auto job_index = job_indexes.find(entry.index); job_index != job_indexes.end())
        extras.emplace_back(std::move(entry)).index = job_index->second;
    }
  }
  std::ranges::sort(extras, {}, &AttemptExtras::index);
  TRY(TRY(WaitingSteps::Load(db, job.trace)).Attach(db, job.attempts, indexes, extras));
  return extras;
}

Status CheckAttemptExtras(Connection& db, const StoredJob& job) {
  std::set<JobId> rows = {job.id};
  for (const AttemptLocation& location : job.locations) rows.insert(location.row);
  for (const JobId row : rows) TRY(ReadRowExtras(db, {job.project, row}));
  return {};
}

Result<std::vector<Execution>> ReadExecutions(Connection& db, const StoredJob& job,
                                              const Catalog& catalog,
                                              const FingerprintFilter& filter) {
  std::vector<AttemptExtras> extras = TRY(ReadAttemptExtras(db, job, filter));
  auto next_extras = extras.begin();
  std::vector<Execution> executions;
  for (const uint32_t index : SelectAttemptIndexes(job, filter)) {
    Execution execution = TRY(ReadExecution(db, job.project, job.attempts[index], catalog));
    execution.environment = job.header.environment;
    if (next_extras != extras.end() && next_extras->index == index)
      SwapExtras(*next_extras++, execution);
    executions.push_back(std::move(execution));
  }
  return executions;
}

Result<Execution> ReadExecution(Connection& db, ProjectId project, const Attempt& attempt,
                                const Catalog& catalog) {
  const Fingerprint& fingerprint = catalog.fingerprint(attempt.fingerprint);
  Execution execution{.name = fingerprint.name,
                      .verdict = attempt.verdict,
                      .attempt = attempt.number,
                      .start = attempt.start,
                      .duration = attempt.duration,
                      .labels = fingerprint.labels,
                      .span_id = attempt.span_id,
                      .parent_span_id = attempt.parent_span_id};
  if (attempt.failure != FailureId{})
    execution.failure = TRY(ReadFailure(db, project, attempt.failure));
  return execution;
}

}  // namespace testscope::store
