#include "ingest/runs/run_updates.h"

#include <algorithm>
#include <array>
#include <set>

#include "ingest/runs/run_summary.h"
#include "ingest/runs/verdicts.h"
#include "model/known_tests.h"
#include "store/tables/jobs.h"
#include "store/tables/quarantines.h"
#include "store/tables/run_pages.h"
#include "store/tables/runs.h"

namespace testscope::ingest {
namespace {

Results RemoveResults(const Results& results, const Results& removed) {
  Results remaining;
  for (size_t index = 0; index < results.size(); ++index) {
    if (removed.FindIndex(results.fingerprint[index]) < removed.size()) continue;
    if (const FailureDetails* details = results.FindFailureDetails(index))
      remaining.failure_details.emplace_back(*details).index = remaining.size();
    remaining.fingerprint.push_back(results.fingerprint[index]);
    remaining.verdict.push_back(results.verdict[index]);
    remaining.duration_ms.push_back(results.duration_ms[index]);
  }
  return remaining;
}

// Applies the `change` of one job to the merged `results` of its run. Returns false if that needs
// the results of the other jobs.
bool ApplyResultsChange(ResultsChange change, bool& has_shared_tests, Results& results) {
  if (change.before.size() > 0) {
    if (has_shared_tests ||
        !std::ranges::includes(change.after.fingerprint, change.before.fingerprint))
      return false;
    results = RemoveResults(results, change.before);
  }
  const size_t total_size = results.size() + change.after.size();
  results = MergeResults(std::array{std::move(results), std::move(change.after)});
  has_shared_tests = has_shared_tests || results.size() < total_size;
  return true;
}

bool AreEqualExceptForSegments(store::JobHeader left, store::JobHeader right) {
  left.segments.reset();
  right.segments.reset();
  return left == right;
}

}  // namespace

// Updates one run from its totals. Each function that returns false leaves the run to RefreshRun,
// which replaces whatever was written.
class RunUpdates::RunExtender {
 public:
  RunExtender(store::Connection& db, TestIndex& index, RunId id)
      : db_(db), index_(index), project_(index.project().id), id_(id) {}

  Result<bool> Extend(std::map<JobId, JobChange>& jobs, Instant upload_time) {
    if (!TRY(LoadRun())) return false;
    for (auto& [job, change] : jobs) {
      if (!TRY(AddJobChange(job, change))) return false;
    }
    for (const JobId job : totals_.unfinished_jobs) {
      const auto change = jobs.find(job);
      unfinished_jobs_.push_back(change != jobs.end()
                                     ? change->second.header
                                     : TRY(store::ReadJobHeader(db_, project_, job)));
    }
    quarantines_ = TRY(store::LoadQuarantineIndex(db_, project_, index_.catalog()));
    run_ = old_run_;
    run_.updated_at = upload_time;
    Summarize();
    if (!TRY(NeedsAllResults() ? SaveAllResults() : SaveChangedPages())) return false;
    totals_.revision = index_.project().revision;
    TRY(store::SaveRunTotals(db_, project_, id_, totals_));
    return true;
  }

 private:
  Result<bool> LoadRun() {
    auto totals = TRY(store::FindRunTotals(db_, project_, id_));
    // The refresh of a related run in this transaction has included the changes already.
    if (!totals || totals->revision == index_.project().revision) return false;
    totals_ = *std::move(totals);
    auto run = TRY(store::FindRun(db_, project_, id_));
    const auto key = TRY(store::FindCiKey(db_, project_, id_));
    if (!run || !key) return false;
    old_run_ = *std::move(run);
    for (const store::CiRunPart& part : TRY(store::ListCiRunParts(db_, project_, key->ci_run))) {
      if (part.run == id_) continue;
      if (part.environment != key->environment) {
        has_other_environments_ = true;
      } else if (part.attempt < old_run_.source.attempt) {
        is_rerun_ = true;
      } else {
        return false;  // A later attempt inherits from this one.
      }
    }
    return true;
  }

  Result<bool> AddJobChange(JobId id, JobChange& change) {
    store::JobHeader& header = change.header;
    if (change.old_header) {
      std::ranges::move(change.results, std::back_inserter(results_changes_));
      const JobDetails& old_details = change.old_header->job.details;
      if (old_details.stage != header.job.details.stage ||
          old_details.shard != header.job.details.shard)
        return false;
      if (change.old_header->finished)
        return !is_rerun_ && AreEqualExceptForSegments(*change.old_header, header);
      if (!header.finished) return true;
      std::erase(totals_.unfinished_jobs, id);
    } else {
      store::StoredJob job = TRY(store::ReadJob(db_, project_, id));
      if (!job.coverage.empty()) return false;
      results_changes_.push_back({.after = FoldAttempts(job.attempts)});
      header = std::move(job.header);
      ++totals_.job_count;
    }
    // Such a job replaces jobs of earlier attempts, or completes a shard set of another run.
    if (is_rerun_ || (has_other_environments_ && header.job.details.shard.total > 1)) return false;
    AddJobToTotals(id, header, totals_);
    return true;
  }

  void Summarize() {
    SummarizeTotals(totals_, unfinished_jobs_, index_.catalog(), quarantines_, run_);
  }

  bool ApplyResultsChanges(Results& results) {
    return std::ranges::all_of(results_changes_, [&](ResultsChange& change) {
      return ApplyResultsChange(std::move(change), totals_.has_shared_tests, results);
    });
  }

  int64_t CountFailedTests(const Results& results) const {
    return CountUnquarantinedFailures(results, index_.catalog(), quarantines_, run_.start);
  }

  // Returns true if the run must be compared with earlier runs again, or its failures with the
  // quarantines.
  bool NeedsAllResults() const {
    return run_.complete() || old_run_.complete() || run_.source != old_run_.source ||
           run_.suite_scope != old_run_.suite_scope ||
           quarantines_.ListTests(run_.start) != quarantines_.ListTests(old_run_.start);
  }

  Result<bool> SaveAllResults() {
    if (is_rerun_) return false;
    Results results = TRY(store::ReadResults(db_, project_, id_));
    if (!ApplyResultsChanges(results)) return false;
    run_.counts = CountVerdicts(results);
    run_.absence = {};
    totals_.failed_test_count = CountFailedTests(results);
    Summarize();
    const size_t link_count = index_.catalog().links().size();
    totals_.known_test_count = TRY(SaveSummary(db_, index_, run_, results));
    // A new link can bring a failure under a quarantine.
    return run_.status != RunStatus::kFailed || index_.catalog().links().size() == link_count;
  }

  Result<bool> SaveChangedPages() {
    std::set<uint32_t> pages;
    for (const ResultsChange& change : results_changes_) {
      for (const FingerprintId id : change.after.fingerprint)
        pages.insert(store::GetResultPage(id));
    }
    TRY(store::SplitResultsIntoPages(db_, project_, id_));
    Results results = TRY(store::ReadResultPages(db_, project_, id_, pages));
    AddToCounts(results, -1);
    if (!ApplyResultsChanges(results)) return false;
    AddToCounts(results, 1);
    std::erase_if(run_.inherited_failures,
                  [&](FingerprintId id) { return results.FindIndex(id) < results.size(); });
    Summarize();
    if (GetRunSize(run_, totals_) >= 2 * totals_.refreshed_size || HasStoppedBeingPartial())
      return false;
    TRY(store::WriteResultPages(db_, project_, id_, results));
    index_.InvalidateRun(id_);
    TRY(store::SaveRunHead(db_, index_.project(), run_));
    return true;
  }

  void AddToCounts(const Results& results, int sign) {
    const Counts counts = CountVerdicts(results);
    for (const auto count : {&Counts::passed, &Counts::failed, &Counts::skipped, &Counts::flaky})
      run_.counts.*count += sign * (counts.*count);
    totals_.failed_test_count += sign * CountFailedTests(results);
  }

  bool HasStoppedBeingPartial() const {
    return run_.partial && !run_.partial_rerun && run_.suite_scope == SuiteScope::kUnspecified &&
           !LacksManyTests(run_.counts.tests(), totals_.known_test_count);
  }

  store::Connection& db_;
  TestIndex& index_;
  ProjectId project_;
  RunId id_;
  Run old_run_;
  Run run_;
  store::RunTotals totals_;
  bool is_rerun_ = false;
  bool has_other_environments_ = false;
  QuarantineIndex quarantines_;
  std::vector<store::JobHeader> unfinished_jobs_;
  std::vector<ResultsChange> results_changes_;
};

void RunUpdates::AddJob(RunId run, Instant start, JobId job) { GetChange(run, start).jobs[job]; }

void RunUpdates::AddNewRun(NewRun run) {
  const RunId id = run.job.run;
  AddJob(id, *run.job.header.job.start, run.job.id);
  changes_.at(id).new_run = std::move(run);
}

void RunUpdates::ChangeJob(const store::StoredJob& head, const store::JobHeader& old_header,
                           std::vector<ResultsChange> changes) {
  auto& jobs = GetChange(head.run, *head.header.job.start).jobs;
  JobChange& change = jobs.try_emplace(head.id, old_header).first->second;
  if (!change.old_header) return;
  change.header = head.header;
  std::ranges::move(changes, std::back_inserter(change.results));
}

void RunUpdates::RequireRefresh(RunId run, Instant start) {
  GetChange(run, start).requires_refresh = true;
}

Status RunUpdates::Apply(store::Connection& db, TestIndex& index, Instant upload_time) {
  std::vector<RunId> runs;
  for (const auto& [run, change] : changes_) runs.push_back(run);
  std::ranges::sort(runs, {}, [&](RunId run) {
    const RunChange& change = changes_.at(run);
    return std::pair(change.start, change.sequence_number);
  });
  for (const RunId run : runs) {
    RunChange& change = changes_.at(run);
    if (change.new_run) {
      TRY(RefreshNewRun(db, index, *std::move(change.new_run), upload_time));
    } else if (change.requires_refresh ||
               !TRY(RunExtender(db, index, run).Extend(change.jobs, upload_time))) {
      TRY(RefreshRun(db, index, run, upload_time));
    }
  }
  return {};
}

RunUpdates::RunChange& RunUpdates::GetChange(RunId run, Instant start) {
  RunChange& change = changes_.try_emplace(run, start, changes_.size()).first->second;
  change.start = std::min(change.start, start);
  change.new_run.reset();
  return change;
}

Result<bool> IsSlotVacant(store::Connection& db, ProjectId project, RunId run,
                          const JobDetails& details) {
  const auto totals = TRY(store::FindRunTotals(db, project, run));
  if (!totals) return false;
  if (details.shard.total > 0) {
    return std::ranges::any_of(totals->shard_sets, [&](const store::ShardSet& set) {
      return set.stage == details.stage && set.total == details.shard.total &&
             std::ranges::binary_search(set.missing_indexes, details.shard.index);
    });
  }
  return totals->unfinished_jobs.empty() &&
         std::ranges::none_of(totals->representative_jobs, [&](const store::JobHeader& header) {
           return header.job.details.stage == details.stage;
         });
}

}  // namespace testscope::ingest
