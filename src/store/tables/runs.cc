#include "store/tables/runs.h"

#include <algorithm>

#include "base/format.h"
#include "base/hash.h"
#include "model/default_branch.h"
#include "store/tables/job_rows.h"
#include "store/tables/run_pages.h"

namespace testscope::store {
namespace {

Result<std::vector<Run>> SelectRuns(Connection& db, std::string_view where_clause, Params params) {
  std::vector<Run> runs;
  TRY(db.Query(Format("SELECT head FROM runs WHERE {}", where_clause), params,
               [&](const Row& row) -> Status {
                 if (!row.GetBytes(0).empty())
                   runs.push_back(TRY(DecodeRecord<Run>(row.GetBytes(0))));
                 return {};
               }));
  return runs;
}

Result<std::optional<Run>> SelectRun(Connection& db, std::string_view where_clause, Params params) {
  auto runs = TRY(SelectRuns(db, where_clause, params));
  if (runs.empty()) return std::nullopt;
  return std::move(runs.front());
}

}  // namespace

Result<std::optional<RunId>> FindRunId(Connection& db, ProjectId project, const CiKey& key,
                                       uint32_t attempt) {
  const auto id =
      TRY(db.QueryInteger("SELECT id FROM runs WHERE project = $1 AND ci_run = $2 AND environment "
                          "= $3 AND attempt = $4",
                          {project, key.ci_run, key.environment, attempt}));
  return id ? std::optional(RunId{*id}) : std::nullopt;
}

Result<RunId> CreateRun(Connection& db, ProjectId project, const CiKey& key, uint32_t attempt) {
  TRY(db.Execute("UPDATE projects SET last_run = last_run + 1 WHERE id = $1", {project}));
  const auto id = TRY(db.QueryInteger("SELECT last_run FROM projects WHERE id = $1", {project}));
  TRY(db.Execute(
      "INSERT INTO runs (project, id, ci_run, environment, attempt, line, is_local, start, "
      "revision, head) VALUES ($1, $2, $3, $4, $5, 0, 0, 0, 0, $6)",
      {project, id, key.ci_run, key.environment, attempt, Blob{}}));
  return RunId{id.value_or(0)};
}

Result<RunId> EnsureRun(Connection& db, ProjectId project, const CiKey& key, uint32_t attempt) {
  if (const auto id = TRY(FindRunId(db, project, key, attempt))) return *id;
  return CreateRun(db, project, key, attempt);
}

Result<std::optional<CiKey>> FindCiKey(Connection& db, ProjectId project, RunId run) {
  std::optional<CiKey> key;
  TRY(db.Query("SELECT ci_run, environment FROM runs WHERE project = $1 AND id = $2",
               {project, run}, [&](const Row& row) -> Status {
                 key = {row.GetText(0), row.GetText(1)};
                 return {};
               }));
  return key;
}

Result<std::vector<RunId>> ListRunAttempts(Connection& db, ProjectId project, const CiKey& key) {
  std::vector<RunId> ids;
  TRY(
      db.Query("SELECT id FROM runs WHERE project = $1 AND ci_run = $2 AND environment = $3 ORDER "
               "BY attempt",
               {project, key.ci_run, key.environment}, [&](const Row& row) -> Status {
                 ids.push_back(row.GetAs<RunId>(0));
                 return {};
               }));
  return ids;
}

Result<std::vector<CiRunPart>> ListCiRunParts(Connection& db, ProjectId project,
                                              std::string_view ci_run) {
  std::vector<CiRunPart> parts;
  TRY(db.Query("SELECT id, environment, attempt FROM runs WHERE project = $1 AND ci_run = $2",
               {project, ci_run}, [&](const Row& row) -> Status {
                 parts.push_back({row.GetAs<RunId>(0), row.GetText(1), row.GetAs<uint32_t>(2)});
                 return {};
               }));
  return parts;
}

Result<bool> RekeyRun(Connection& db, ProjectId project, RunId id, JobId only_job, const CiKey& key,
                      uint32_t attempt) {
  for (const CiRunPart& part : TRY(ListCiRunParts(db, project, key.ci_run))) {
    if (part.environment == key.environment && part.attempt == attempt) return false;
  }
  const auto row_count = TRY(
      db.QueryInteger("SELECT COUNT(*) FROM jobs WHERE project = $1 AND run = $2", {project, id}));
  if (row_count != 1 + std::ssize(TRY(ListSegments(db, {project, only_job})))) return false;
  TRY(db.Execute(
      "UPDATE runs SET ci_run = $3, environment = $4, attempt = $5 WHERE project = $1 AND id = $2",
      {project, id, key.ci_run, key.environment, attempt}));
  return true;
}

Status SaveRunHead(Connection& db, const Project& project, const Run& run) {
  const auto old_run = TRY(FindRun(db, project.id, run.id));
  if (!old_run || old_run->source != run.source) {
    if (old_run) TRY(UpdateBranchUsage(db, project.id, old_run->source, -1));
    TRY(UpdateBranchUsage(db, project.id, run.source, 1));
  }
  return db.Execute(
      "UPDATE runs SET line = $3, is_local = $4, start = $5, revision = $6, head = $7 "
      "WHERE project = $1 AND id = $2",
      {project.id, run.id, GetRunSeriesId(run), run.source.local, run.start, project.revision,
       Blob{EncodeRecord(run)}});
}

Status SaveRun(Connection& db, const Project& project, const Run& run, const Results& results,
               const std::optional<std::vector<KnownTest>>& known_tests_after) {
  TRY(SaveRunHead(db, project, run));
  TRY(DeleteResultPages(db, project.id, run.id));
  return db.Execute(
      "INSERT INTO run_results (project, run, known_tests, results) VALUES ($1, $2, $3, $4) "
      "ON CONFLICT (project, run) DO UPDATE "
      "SET known_tests = excluded.known_tests, results = excluded.results",
      {project.id, run.id, known_tests_after ? Blob{EncodeKnownTests(*known_tests_after)} : Param(),
       Blob{EncodeResults(results)}});
}

Status DeleteRun(Connection& db, const Project& project, RunId id) {
  if (const auto run = TRY(FindRun(db, project.id, id)))
    TRY(UpdateBranchUsage(db, project.id, run->source, -1));
  TRY(db.Execute("DELETE FROM runs WHERE project = $1 AND id = $2", {project.id, id}));
  TRY(db.Execute("DELETE FROM run_results WHERE project = $1 AND run = $2", {project.id, id}));
  TRY(DeleteResultPages(db, project.id, id));
  TRY(DeleteRunTotals(db, project.id, id));
  return db.Execute("UPDATE projects SET removal_revision = revision WHERE id = $1", {project.id});
}

Result<std::optional<Run>> FindRun(Connection& db, ProjectId project, RunId id) {
  return SelectRun(db, "project = $1 AND id = $2", {project, id});
}

Result<std::vector<Run>> ListRunsChangedSince(Connection& db, ProjectId project, int64_t revision) {
  return SelectRuns(db, "project = $1 AND revision > $2", {project, revision});
}

Result<std::string> ReadResultsBlock(Connection& db, ProjectId project, RunId run) {
  return std::move(TRY(ReadResultsBlocks(db, project, run, 1)).front());
}

Result<std::vector<std::string>> ReadResultsBlocks(Connection& db, ProjectId project,
                                                   RunId first_run, size_t run_count) {
  std::vector<std::string> blocks(run_count);
  TRY(db.Query("SELECT run, results FROM run_results WHERE project = $1 AND run >= $2 AND run < $3",
               {project, first_run, ToUnderlying(first_run) + run_count},
               [&](const Row& row) -> Status {
                 blocks[row.GetInteger(0) - ToUnderlying(first_run)] = row.GetBytes(1);
                 return {};
               }));
  for (size_t index = 0; index < run_count; ++index) {
    if (!blocks[index].empty()) continue;
    const RunId run{ToUnderlying(first_run) + static_cast<int64_t>(index)};
    const auto results = TRY(ReadAllResultPages(db, project, run));
    if (!results)
      return Fail(ErrorKind::kCorrupt, "the results of run {} are missing", ToUnderlying(run));
    blocks[index] = EncodeResults(*results);
  }
  return blocks;
}

Result<Results> ReadResults(Connection& db, ProjectId project, RunId run) {
  Results results;
  TRY(DecodeResults(TRY(ReadResultsBlock(db, project, run)), results));
  return results;
}

Result<std::optional<std::vector<KnownTest>>> ReadKnownTestsAfterRun(Connection& db,
                                                                     ProjectId project, RunId run) {
  const auto block = TRY(db.QueryBytes(
      "SELECT known_tests FROM run_results WHERE project = $1 AND run = $2", {project, run}));
  if (!block) return std::nullopt;
  return DecodeKnownTests(*block);
}

RunSeriesId GetRunSeriesId(const Run& run) {
  if (const auto branch = GetCountedBranch(run)) return GetBranchSeriesId(run, *branch);
  const Source& source = run.source;
  return GetBranchSeriesId(run, Format("{}\n{}", source.branch, source.pull_request));
}

RunSeriesId GetBranchSeriesId(const Run& run_in_lane, std::string_view branch) {
  return static_cast<RunSeriesId>(
      ComputeHash64(Format("{}\n{}\n{}", run_in_lane.cycle, run_in_lane.environment, branch)));
}

Result<std::optional<Run>> FindPreviousRun(Connection& db, ProjectId project, RunSeriesId series,
                                           const Run& run) {
  return SelectRun(db,
                   "project = $1 AND line = $2 AND (start, id) < ($3, $4) AND id <> $4 "
                   "AND is_local <= $5 ORDER BY start DESC, id DESC LIMIT 1",
                   {project, series, run.start, run.id, run.source.local});
}

Result<std::optional<Run>> FindNextRun(Connection& db, ProjectId project, RunSeriesId series,
                                       const Run& run) {
  return SelectRun(db,
                   "project = $1 AND line = $2 AND (start, id) > ($3, $4) AND id <> $4 "
                   "AND is_local <= $5 ORDER BY start, id LIMIT 1",
                   {project, series, run.start, run.id, run.source.local});
}

}  // namespace testscope::store
