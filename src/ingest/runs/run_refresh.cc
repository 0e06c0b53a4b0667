#include "ingest/runs/run_refresh.h"

#include <algorithm>
#include <set>

#include "ingest/identity/link_edits.h"
#include "ingest/identity/linking.h"
#include "ingest/runs/known_tests.h"
#include "ingest/runs/run_summary.h"
#include "model/default_branch.h"
#include "store/tables/jobs.h"
#include "store/tables/quarantines.h"
#include "store/tables/run_pages.h"
#include "store/tables/runs.h"

namespace testscope::ingest {
namespace {

// Bounds the work of an upload that arrives out of order.
constexpr int kMaxRecomputedRuns = 50;

// Compares `run` with earlier runs to set `partial` and link its tests.
Result<KnownTestsUpdate> LinkRun(store::Connection& db, TestIndex& index, Run& run,
                                 const Results& results) {
  const store::Project& project = index.project();
  KnownTestsUpdate known_tests = TRY(ApplyKnownTests(
      db, project.id, index.catalog(), TRY(store::ReadDefaultBranch(db, project)), results, run));
  index.InvalidateRun(run.id);
  TRY(LinkTests(db, index, run, results, known_tests.before));
  return known_tests;
}

// Recomputes `first_run`, and the later runs of its series as long as they depend on it.
Status RecomputeRuns(store::Connection& db, TestIndex& index, Run first_run) {
  const ProjectId project = index.project().id;
  std::optional<Run> run = std::move(first_run);
  for (int count = 0; run && count < kMaxRecomputedRuns; ++count) {
    const Run stored_run = *run;
    const Results results = TRY(store::ReadResults(db, project, run->id));
    const KnownTestsUpdate known_tests = TRY(LinkRun(db, index, *run, results));
    // Such a run stores no known tests, so its rows are up to date.
    if (*run == stored_run && CoversFullSuite(*run, run->partial)) break;
    TRY(store::SaveRun(db, index.project(), *run, results, known_tests.after));
    if (!GetCountedBranch(*run)) break;
    run = TRY(store::FindNextRun(db, project, store::GetRunSeriesId(*run), *run));
  }
  return {};
}

// Totals pay off only for a run that is expensive to summarize and likely to receive more.
bool ShouldKeepTotals(const RunSummary& summary) {
  constexpr int64_t kMinIncompleteRunSize = 48;
  constexpr int64_t kMinCompleteRunSize = 4096;
  constexpr int64_t kMinJobCount = 16;
  return summary.totals.job_count >= kMinJobCount ||
         summary.totals.refreshed_size >=
             (summary.run.complete() ? kMinCompleteRunSize : kMinIncompleteRunSize);
}

Status SaveSummaryAndTotals(store::Connection& db, TestIndex& index, RunSummary& summary) {
  auto& [run, results, totals] = summary;
  const store::Project& project = index.project();
  totals.known_test_count = TRY(SaveSummary(db, index, run, results));
  totals.revision = project.revision;
  return ShouldKeepTotals(summary) ? store::SaveRunTotals(db, project.id, run.id, totals)
                                   : store::DeleteRunTotals(db, project.id, run.id);
}

// Summarizes and saves the last of `attempts`. Saving links renamed tests, which can bring failures
// under a quarantine, so the run may be summarized twice.
Status SummarizeAndSave(store::Connection& db, TestIndex& index,
                        std::span<const AttemptJobs> attempts,
                        std::span<const store::JobHeader> other_environment_jobs,
                        Instant upload_time) {
  const auto summarize = [&]() -> Result<RunSummary> {
    RunSummary summary =
        SummarizeRun(attempts, other_environment_jobs, index.catalog(),
                     TRY(store::LoadQuarantineIndex(db, index.project().id, index.catalog())));
    summary.run.updated_at = upload_time;
    return summary;
  };
  const size_t link_count = index.catalog().links().size();
  RunSummary initial_summary = TRY(summarize());
  TRY(SaveSummaryAndTotals(db, index, initial_summary));
  if (initial_summary.run.status != RunStatus::kFailed ||
      index.catalog().links().size() == link_count)
    return {};
  RunSummary relinked_summary = TRY(summarize());
  return relinked_summary.run.status == RunStatus::kFailed
             ? Status()
             : SaveSummaryAndTotals(db, index, relinked_summary);
}

Status RemoveRun(store::Connection& db, TestIndex& index, RunId id) {
  index.InvalidateRun(id);
  TRY(LinkTests(db, index, Run{.id = id}, {}, {}));
  return store::DeleteRun(db, index.project(), id);
}

std::set<std::string> FindEnvironmentsSharingShards(
    const AttemptJobs& jobs, std::span<const store::JobHeader> other_environment_jobs) {
  std::set<std::string> environments;
  for (const store::JobHeader& other : other_environment_jobs) {
    const auto is_same_shard_set = [&](const store::StoredJob& job) {
      return IsSameShardSet(job.header.job.details, other.job.details);
    };
    if (!environments.contains(other.environment) && std::ranges::any_of(jobs, is_same_shard_set))
      environments.insert(other.environment);
  }
  return environments;
}

bool IsShardOfSeveral(const store::StoredJob& job) {
  return job.header.job.details.shard.total > 1;
}

// Refreshes the attempts of a CI run in one lane, starting at `first_attempt`, or all attempts if
// that is RunId{}. Returns the other environments that have shards of the same shard sets.
// `first_attempt_jobs` is either empty or what the store has.
Result<std::set<std::string>> RefreshAttempts(store::Connection& db, TestIndex& index,
                                              const store::CiKey& key, RunId first_attempt,
                                              AttemptJobs first_attempt_jobs, Instant upload_time) {
  const ProjectId project = index.project().id;
  std::vector<store::JobHeader> other_environment_jobs;  // Only shards depend on them.
  bool has_shards = false;
  std::set<std::string> related_environments;
  std::vector<AttemptJobs> attempts;
  bool affected = first_attempt == RunId{};
  for (const RunId attempt : TRY(store::ListRunAttempts(db, project, key))) {
    affected = affected || attempt == first_attempt;
    AttemptJobs jobs;
    if (attempt == first_attempt) jobs.swap(first_attempt_jobs);
    if (jobs.empty()) jobs = TRY(store::ReadRunJobs(db, project, attempt));
    if (jobs.empty()) {
      TRY(RemoveRun(db, index, attempt));
      continue;
    }
    if (!has_shards && std::ranges::any_of(jobs, IsShardOfSeveral)) {
      has_shards = true;
      other_environment_jobs = TRY(LoadOtherEnvironmentShards(db, project, key));
    }
    related_environments.merge(FindEnvironmentsSharingShards(jobs, other_environment_jobs));
    attempts.push_back(std::move(jobs));
    if (!affected) continue;
    TRY(SummarizeAndSave(db, index, attempts, other_environment_jobs, upload_time));
  }
  return related_environments;
}

Status RefreshRelatedRuns(store::Connection& db, TestIndex& index, const store::CiKey& key,
                          RunId id, AttemptJobs jobs, Instant upload_time) {
  for (const std::string& environment :
       TRY(RefreshAttempts(db, index, key, id, std::move(jobs), upload_time))) {
    TRY(RefreshAttempts(db, index, {key.ci_run, environment}, RunId{}, {}, upload_time));
  }
  return {};
}

}  // namespace

Result<std::vector<store::JobHeader>> LoadOtherEnvironmentShards(store::Connection& db,
                                                                 ProjectId project,
                                                                 const store::CiKey& key) {
  auto heads = TRY(store::ReadCiRunJobHeaders(db, project, key.ci_run));
  std::erase_if(heads, [&](const store::JobHeader& head) {
    return head.environment == key.environment || head.job.details.shard.total == 0;
  });
  return heads;
}

Result<int64_t> SaveSummary(store::Connection& db, TestIndex& index, Run& run,
                            const Results& results) {
  const KnownTestsUpdate known_tests = TRY(LinkRun(db, index, run, results));
  TRY(store::SaveRun(db, index.project(), run, results, known_tests.after));
  // A run that is uploaded out of order changes the known tests of the runs after it.
  auto next_run = TRY(store::FindNextRun(db, index.project().id, store::GetRunSeriesId(run), run));
  TRY(next_run ? RecomputeRuns(db, index, std::move(*next_run))
               : UpdateCurrentNames(db, index, results));
  return known_tests.test_count_before;
}

Status RefreshRun(store::Connection& db, TestIndex& index, RunId id, Instant upload_time) {
  const auto key = TRY(store::FindCiKey(db, index.project().id, id));
  return key ? RefreshRelatedRuns(db, index, *key, id, {}, upload_time) : Status();
}

Status RefreshNewRun(store::Connection& db, TestIndex& index, NewRun run, Instant upload_time) {
  const RunId id = run.job.run;
  AttemptJobs jobs;
  store::SortJobAttempts(jobs.emplace_back(std::move(run.job)));
  return RefreshRelatedRuns(db, index, run.key, id, std::move(jobs), upload_time);
}

}  // namespace testscope::ingest
