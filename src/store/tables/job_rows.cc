#include "store/tables/job_rows.h"

#include <algorithm>

#include "base/format.h"
#include "store/codec/block.h"
#include "store/tables/deleted_projects.h"

namespace testscope::store {
namespace {

Param MakeNullableBlob(std::string_view bytes) { return bytes.empty() ? Param() : Blob{bytes}; }
Param MakeNullableRun(RunId run) { return run == RunId{} ? Param() : run; }

// The jobs of a deleted project remain until its cleanup, and must not absorb new spans.
constexpr std::string_view kTraceRowCondition =
    "trace = $1 AND NOT EXISTS (SELECT 1 FROM projects p "
    "WHERE p.id = jobs.project AND substr(p.name, 1, 1) = $2)";

// A segment has this in place of a content hash, so that the same index finds a job's segments.
std::string MakeSegmentKey(JobId head) { return Format("segment of {}", ToUnderlying(head)); }

}  // namespace

Status InsertJobRow(Connection& db, StoredJob& row, JobBlocks blocks, int64_t position) {
  const auto max_id =
      TRY(db.QueryInteger("SELECT MAX(id) FROM jobs WHERE project = $1", {row.project}));
  row.id = JobId{max_id.value_or(0) + 1};
  // The rows of a trace are rewritten when it is finalized.
  const CompressionGoal goal = row.trace.empty() ? CompressionGoal::kSize : CompressionGoal::kSpeed;
  return db.Execute(
      "INSERT INTO jobs (project, id, run, trace, content_hash, head, attempts, coverage, extras, "
      "position) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
      {row.project, row.id, MakeNullableRun(row.run), row.trace.empty() ? Param() : row.trace,
       row.content_hash, Blob{EncodeRecord(row.header)}, Blob{EncodeAttempts(row.attempts, goal)},
       MakeNullableBlob(blocks.coverage), MakeNullableBlob(blocks.extras), position});
}

Status UpdateJobHeader(Connection& db, const StoredJob& row, int64_t position) {
  return db.Execute(
      "UPDATE jobs SET run = $3, content_hash = $4, head = $5, position = $6 "
      "WHERE project = $1 AND id = $2",
      {row.project, row.id, MakeNullableRun(row.run), row.content_hash,
       Blob{EncodeRecord(row.header)}, position});
}

Status UpdateAttempts(Connection& db, const StoredJob& row, int64_t position) {
  return db.Execute("UPDATE jobs SET attempts = $3, position = $4 WHERE project = $1 AND id = $2",
                    {row.project, row.id, Blob{EncodeAttempts(row.attempts)}, position});
}

Status ReplaceJobRow(Connection& db, JobRowId id, const JobHeader& header,
                     std::string_view attempts_block, std::string_view extras_block) {
  return db.Execute(
      "UPDATE jobs SET head = $3, attempts = $4, extras = $5, position = 0 "
      "WHERE project = $1 AND id = $2",
      {id.project, id.id, Blob{EncodeRecord(header)}, Blob{attempts_block},
       MakeNullableBlob(extras_block)});
}

Status DeleteJobRow(Connection& db, JobRowId id) {
  return db.Execute("DELETE FROM jobs WHERE project = $1 AND id = $2", {id.project, id.id});
}

void MarkAsSegment(const StoredJob& head, StoredJob& row) {
  row.project = head.project;
  row.run = head.run;
  row.trace = head.trace;
  row.content_hash = MakeSegmentKey(head.id);
  row.header = {.segment_of = head.id};
}

Status UpdateSegmentRuns(Connection& db, const StoredJob& head) {
  return db.Execute("UPDATE jobs SET run = $3 WHERE project = $1 AND content_hash = $2",
                    {head.project, MakeSegmentKey(head.id), MakeNullableRun(head.run)});
}

Result<std::vector<JobId>> ListSegments(Connection& db, JobRowId head) {
  std::vector<JobId> ids;
  TRY(db.Query("SELECT id FROM jobs WHERE project = $1 AND content_hash = $2",
               {head.project, MakeSegmentKey(head.id)}, [&](const Row& row) -> Status {
                 ids.push_back(row.GetAs<JobId>(0));
                 return {};
               }));
  std::ranges::sort(ids);
  return ids;
}

Result<std::vector<StoredJob>> SelectJobRows(Connection& db, std::string_view where_clause,
                                             Params params, const FingerprintFilter& filter) {
  std::vector<StoredJob> jobs;
  const std::string sql = Format(
      "SELECT project, id, run, trace, content_hash, head, attempts, coverage FROM jobs WHERE {}",
      where_clause);
  TRY(db.Query(sql, params, [&](const Row& row) -> Status {
    StoredJob& job = jobs.emplace_back();
    job.project = row.GetAs<ProjectId>(0);
    job.id = row.GetAs<JobId>(1);
    job.run = row.GetAs<RunId>(2);
    job.trace = row.GetText(3);
    job.content_hash = row.GetText(4);
    job.header = TRY(DecodeRecord<JobHeader>(row.GetBytes(5)));
    if (filter) {
      auto [attempts, indexes] = TRY(DecodeSelectedAttempts(row.GetBytes(6), filter));
      job.attempts = std::move(attempts);
      for (const uint32_t index : indexes) job.locations.push_back({job.id, index});
    } else {
      job.attempts = TRY(DecodeAttempts(row.GetBytes(6)));
    }
    if (!row.IsNull(7)) job.coverage = TRY(DecodeRecordBlock<Coverage>(row.GetBytes(7)));
    return {};
  }));
  // Sorting happens here because ORDER BY could make the query planner scan the primary key.
  std::ranges::sort(jobs, {}, &StoredJob::id);
  return jobs;
}

Result<std::optional<StoredJob>> FindTraceRow(Connection& db, std::string_view trace, JobRowId id) {
  auto rows = TRY(SelectJobRows(db, "project = $1 AND id = $2", {id.project, id.id}));
  if (rows.empty() || rows.front().trace != trace) return std::nullopt;
  return std::move(rows.front());
}

Result<std::vector<JobRowId>> ListTraceRows(Connection& db, std::string_view trace,
                                            int64_t after_position) {
  std::vector<JobRowId> ids;
  TRY(db.Query(
      Format("SELECT project, id FROM jobs WHERE {} AND position > $3", kTraceRowCondition),
      {trace, kDeletedProjectPrefix, after_position}, [&](const Row& row) -> Status {
        ids.push_back({row.GetAs<ProjectId>(0), row.GetAs<JobId>(1)});
        return {};
      }));
  std::ranges::sort(ids);
  return ids;
}

Result<bool> HasTraceRows(Connection& db, std::string_view trace) {
  return TRY(db.QueryInteger(Format("SELECT 1 FROM jobs WHERE {} LIMIT 1", kTraceRowCondition),
                             {trace, kDeletedProjectPrefix}))
      .has_value();
}

Result<std::string> ReadRowExtrasBlock(Connection& db, JobRowId id) {
  return TRY(db.QueryBytes("SELECT extras FROM jobs WHERE project = $1 AND id = $2",
                           {id.project, id.id}))
      .value_or("");
}

Result<std::vector<AttemptExtras>> ReadRowExtras(Connection& db, JobRowId id) {
  const std::string block = TRY(ReadRowExtrasBlock(db, id));
  if (block.empty()) return {};
  return DecodeRecordBlock<std::vector<AttemptExtras>>(block);
}

}  // namespace testscope::store
