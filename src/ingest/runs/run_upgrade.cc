#include "ingest/runs/run_upgrade.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ingest/runs/known_tests.h"
#include "ingest/runs/run_refresh.h"
#include "ingest/runs/run_summary.h"
#include "store/tables/fingerprints.h"
#include "store/tables/jobs.h"
#include "store/tables/quarantines.h"
#include "store/tables/runs.h"

namespace testscope::ingest {
namespace {

// Summarizes the jobs of `run` again, and updates the fields that describe its failures.
Status UpgradeFailures(store::Connection& db, ProjectId project, const Catalog& catalog,
                       const QuarantineIndex& quarantines, Run& run) {
  const auto key = TRY(store::FindCiKey(db, project, run.id));
  if (!key) return {};
  std::vector<AttemptJobs> attempts;
  for (const RunId attempt : TRY(store::ListRunAttempts(db, project, *key))) {
    attempts.push_back(TRY(store::ReadRunJobs(db, project, attempt)));
    if (attempt == run.id) break;
  }
  if (attempts.back().empty()) return {};
  Run summary = SummarizeRun(attempts, TRY(LoadOtherEnvironmentShards(db, project, *key)), catalog,
                             quarantines)
                    .run;
  run.inherited_failures = std::move(summary.inherited_failures);
  run.failed_unfinished = summary.failed_unfinished;
  if (run.failed_unfinished) run.status = RunStatus::kFailed;
  return {};
}

// A corrupt run must not keep the store from opening; `testscope doctor` reports it.
Status IgnoreCorruption(Status status) {
  return !status && status.error().kind == ErrorKind::kCorrupt ? Status() : std::move(status);
}

Status UpgradeProject(store::Connection& db, store::Project project) {
  project.revision = TRY(store::IncrementProjectRevision(db, project.id));
  std::vector<Run> runs = TRY(store::ListRunsChangedSince(db, project.id, 0));
  std::ranges::sort(runs, {}, [](const Run& run) { return std::pair(run.start, run.id); });
  TRY(store::ClearBranchUsage(db, project.id));
  for (const Run& run : runs) TRY(store::UpdateBranchUsage(db, project.id, run.source, 1));

  Catalog catalog;
  TRY(store::RefreshCatalog(db, project, -1, catalog));
  const QuarantineIndex quarantines = TRY(store::LoadQuarantineIndex(db, project.id, catalog));
  const std::string default_branch = TRY(store::ReadDefaultBranch(db, project));
  const auto upgrade_run = [&](Run& run) -> Status {
    const bool may_hide_failures = run.status == RunStatus::kUnfinished || run.partial_rerun;
    // Older runs affect neither the known tests of a new run nor the state of its lane.
    const bool is_recent = runs.back().start - run.start < 2 * kKnownTestLifetime;
    if (!may_hide_failures && !is_recent) return {};
    if (may_hide_failures) TRY(UpgradeFailures(db, project.id, catalog, quarantines, run));
    const Results results = TRY(store::ReadResults(db, project.id, run.id));
    const KnownTestsUpdate known_tests =
        TRY(ApplyKnownTests(db, project.id, catalog, default_branch, results, run));
    return store::SaveRun(db, project, run, results, known_tests.after);
  };
  for (Run& run : runs) TRY(IgnoreCorruption(upgrade_run(run)));
  return store::MarkProjectUpToDate(db, project.id);
}

}  // namespace

Status UpgradeOutdatedProjects(store::Database& database) {
  if (TRY(store::ListOutdatedProjects(*TRY(database.BeginRead()))).empty()) return {};
  return database.Write([](store::Connection& db) -> Status {
    for (store::Project& project : TRY(store::ListOutdatedProjects(db)))
      TRY(IgnoreCorruption(UpgradeProject(db, std::move(project))));
    return {};
  });
}

}  // namespace testscope::ingest
