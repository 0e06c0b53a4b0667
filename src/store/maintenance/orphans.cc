#include "store/maintenance/orphans.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <functional>
#include <ranges>
#include <set>

#include "base/format.h"
#include "store/codec/attempts_block.h"
#include "store/codec/block.h"
#include "store/tables/artifacts.h"

namespace testscope::store {
namespace {

constexpr std::chrono::days kUnreferencedArtifactLifetime{7};
constexpr size_t kOrphanFailureBatchSize = 2000;
constexpr size_t kOrphanArtifactBatchSize = 20;  // An artifact can have 50 MiB.

// Calls `visit` for each failure that the jobs matching `where_clause` reference.
Status VisitFailures(Connection& db, std::string_view where_clause, Params params,
                     const std::function<void(FailureId)>& visit) {
  return db.Query(Format("SELECT attempts FROM jobs WHERE {}", where_clause), params,
                  [&](const Row& row) {
                    const auto attempts = DecodeAttempts(row.GetBytes(0));
                    if (!attempts) return Status();
                    for (const Attempt& attempt : *attempts) {
                      if (attempt.failure != FailureId{}) visit(attempt.failure);
                    }
                    return Status();
                  });
}

// Calls `visit` for each artifact key that the jobs matching `where_clause` reference.
Status VisitArtifacts(Connection& db, std::string_view where_clause, Params params,
                      const std::function<void(const std::string&)>& visit) {
  const auto visit_row = [&](const Row& row) -> Status {
    const auto attempts = DecodeRecordBlock<std::vector<AttemptExtras>>(row.GetBytes(0));
    if (!attempts) return {};
    for (const AttemptExtras& attempt : *attempts) {
      for (const Artifact& artifact : attempt.artifacts) {
        if (!artifact.key.empty()) visit(artifact.key);
      }
    }
    return {};
  };
  return db.Query(Format("SELECT extras FROM jobs WHERE extras IS NOT NULL AND {}", where_clause),
                  params, visit_row);
}

template <class Id>
Result<std::vector<Id>> SelectOrphanSweepIds(Connection& db, std::string_view sql,
                                             Params params = {}) {
  std::vector<Id> ids;
  TRY(db.Query(sql, params, [&](const Row& row) {
    ids.push_back(row.GetAs<Id>(0));
    return Status();
  }));
  return ids;
}

Result<int64_t> ReadRevisionForSweep(Connection& db, ProjectId project) {
  return TRY(db.QueryInteger("SELECT revision FROM projects WHERE id = $1", {project})).value_or(0);
}

// The orphans of one project at `revision`.
struct Orphans {
  ProjectId project{};
  int64_t revision = 0;
  absl::flat_hash_set<FailureId> failures;
  ArtifactReferences artifacts;
  // The artifacts of kUnnamedProject that only deleted jobs of `project` referenced.
  ArtifactReferences unnamed_artifacts;

  size_t size() const { return failures.size() + artifacts.size() + unnamed_artifacts.size(); }
};

Status ExcludeReferencedByJobs(Connection& db, std::string_view where_clause, Params params,
                               Orphans& orphans) {
  if (!orphans.failures.empty()) {
    TRY(VisitFailures(db, where_clause, params, [&](FailureId id) { orphans.failures.erase(id); }));
  }
  if (orphans.artifacts.empty() && orphans.unnamed_artifacts.empty()) return {};
  return VisitArtifacts(db, where_clause, params, [&](const std::string& key) {
    orphans.artifacts.erase(key);
    orphans.unnamed_artifacts.erase(key);
  });
}

Result<Orphans> FindOrphans(Connection& db, ProjectId project, Instant now) {
  Orphans orphans{project, TRY(ReadRevisionForSweep(db, project))};
  TRY(db.Query("SELECT hash FROM failures WHERE project = $1", {project}, [&](const Row& row) {
    orphans.failures.insert(row.GetAs<FailureId>(0));
    return Status();
  }));
  const auto add_artifact = [&](const Row& row) {
    (row.GetAs<ProjectId>(0) == project ? orphans.artifacts : orphans.unnamed_artifacts)
        .emplace(row.GetText(1), row.GetTime(2));
    return Status();
  };
  TRY(db.Query("SELECT project, key, uploaded FROM artifacts WHERE project = $1 AND uploaded < $2",
               {project, Instant(now - kUnreferencedArtifactLifetime)}, add_artifact));
  TRY(
      db.Query("SELECT a.project, a.key, a.uploaded FROM released_artifacts r JOIN artifacts a "
               "ON a.project IN ($1, $2) AND a.key = r.key AND a.uploaded <= r.last_used "
               "WHERE r.project = $1",
               {project, kUnnamedProject}, add_artifact));
  if (project == kUnnamedProject) {
    TRY(ExcludeReferencedByJobs(db, "project <> $1", {project}, orphans));
  } else {
    TRY(ExcludeReferencedByJobs(db, "project = $1", {project}, orphans));
  }
  return orphans;
}

// Updates `orphans` to the current revision, since a new job can reuse a failure or an artifact.
Status ExcludeNewlyReferenced(Connection& db, Orphans& orphans) {
  const ProjectId project = orphans.project;
  for (const RunId run : TRY(SelectOrphanSweepIds<RunId>(
           db, "SELECT id FROM runs WHERE project = $1 AND revision > $2",
           {project, orphans.revision}))) {
    TRY(ExcludeReferencedByJobs(db, "project = $1 AND run = $2", {project, run}, orphans));
  }
  orphans.revision = TRY(ReadRevisionForSweep(db, project));
  return ExcludeReferencedByJobs(db, "project = $1 AND run IS NULL", {project}, orphans);
}

ArtifactReferences TakeOrphanArtifactBatch(ArtifactReferences& artifacts) {
  ArtifactReferences batch;
  while (!artifacts.empty() && batch.size() < kOrphanArtifactBatchSize)
    batch.insert(artifacts.extract(artifacts.begin()));
  return batch;
}

Status DeleteOrphanFailures(Database& database, Orphans& orphans) {
  std::vector<FailureId> ids(orphans.failures.begin(), orphans.failures.end());
  std::ranges::sort(ids);
  for (const auto batch : ids | std::views::chunk(kOrphanFailureBatchSize)) {
    TRY(database.WriteProject(orphans.project, [&](Connection& db) -> Status {
      TRY(ExcludeNewlyReferenced(db, orphans));
      for (const FailureId id : batch) {
        if (orphans.failures.erase(id) == 0) continue;
        TRY(db.Execute("DELETE FROM failures WHERE project = $1 AND hash = $2",
                       {orphans.project, id}));
      }
      return {};
    }));
  }
  return {};
}

Status DeleteOrphanArtifacts(Database& database, Orphans& orphans) {
  while (!orphans.artifacts.empty()) {
    TRY(database.WriteProject(orphans.project, [&](Connection& db) -> Status {
      TRY(ExcludeNewlyReferenced(db, orphans));
      return DeleteArtifacts(db, orphans.project, TakeOrphanArtifactBatch(orphans.artifacts));
    }));
  }
  while (!orphans.unnamed_artifacts.empty()) {
    TRY(database.WriteProject(orphans.project, [&](Connection& db) -> Status {
      TRY(ExcludeNewlyReferenced(db, orphans));
      TRY(db.AcquireLock(GetProjectLockName("")));  // The lock of kUnnamedProject.
      return DeleteArtifacts(db, kUnnamedProject,
                             TakeOrphanArtifactBatch(orphans.unnamed_artifacts));
    }));
  }
  return {};
}

}  // namespace

Status ReleaseJobReferences(Connection& db, ProjectId project, std::string_view condition,
                            Param argument, Instant last_used_at) {
  std::set<std::string> keys;
  TRY(VisitArtifacts(db, Format("project = $1 AND {}", condition), {project, argument},
                     [&](const std::string& key) { keys.insert(key); }));
  const int64_t revision = TRY(ReadRevisionForSweep(db, project));
  for (const std::string& key : keys) {
    TRY(db.Execute(
        "INSERT INTO released_artifacts (project, key, last_used, revision) "
        "VALUES ($1, $2, $3, $4) ON CONFLICT (project, key) DO UPDATE SET revision = $4, "
        "last_used = CASE WHEN released_artifacts.last_used > $3 "
        "THEN released_artifacts.last_used ELSE $3 END",
        {project, key, last_used_at, revision}));
  }
  return ScheduleOrphanSweep(db, project);
}

Status ScheduleOrphanSweep(Connection& db, ProjectId project) {
  return db.Execute(
      "INSERT INTO orphan_sweeps (project, revision) SELECT id, revision FROM projects "
      "WHERE id = $1 ON CONFLICT (project) DO UPDATE SET revision = excluded.revision",
      {project});
}

Result<std::vector<ProjectId>> ListScheduledOrphanSweeps(Connection& db) {
  return SelectOrphanSweepIds<ProjectId>(db, "SELECT project FROM orphan_sweeps ORDER BY project");
}

Result<std::vector<ProjectId>> ListAllProjectIds(Connection& db) {
  auto projects = TRY(SelectOrphanSweepIds<ProjectId>(db, "SELECT id FROM projects ORDER BY id"));
  projects.push_back(kUnnamedProject);
  return projects;
}

Status SweepOrphans(Database& database, ProjectId project, Instant now) {
  Orphans orphans = TRY(FindOrphans(*TRY(database.BeginRead()), project, now));
  // A deletion after this revision needs another sweep.
  const int64_t swept_revision = orphans.revision;
  TRY(DeleteOrphanFailures(database, orphans));
  TRY(DeleteOrphanArtifacts(database, orphans));
  return database.WriteProject(project, [&](Connection& db) -> Status {
    TRY(db.Execute("DELETE FROM released_artifacts WHERE project = $1 AND revision <= $2",
                   {project, swept_revision}));
    return db.Execute("DELETE FROM orphan_sweeps WHERE project = $1 AND revision <= $2",
                      {project, swept_revision});
  });
}

Result<int64_t> CountOrphans(Connection& db, ProjectId project, Instant now) {
  return TRY(FindOrphans(db, project, now)).size();
}

}  // namespace testscope::store
