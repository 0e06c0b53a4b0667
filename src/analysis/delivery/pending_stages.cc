#include "analysis/delivery/pending_stages.h"

#include <algorithm>
#include <utility>

#include "analysis/core/run_rules.h"
#include "analysis/search/reruns.h"

namespace testscope::analysis {

bool PendingStages::FailedRun::IsCoveredBy(const Run& run) const {
  const auto is_same_ci_run = [&](const Run* other) { return IsSameCiRun(*other, run); };
  return IncludesStages(run, *entry->run) ||
         (run.partial_rerun &&
          (is_same_ci_run(entry->run) || std::ranges::any_of(covering_runs, is_same_ci_run)));
}

void PendingStages::FailedRun::RemovePresentTests(const Entry& later) {
  if (absent_tests.empty()) return;
  const bool is_full_run = !later.run->crashed && CoversFullSuite(*later.run, later.partial);
  absent_tests =
      is_full_run ? TestSet() : absent_tests - later.results->FilterPresentTests(absent_tests);
}

bool PendingStages::FailedRun::IsClearedByPass(const Entry& pass) {
  // A job that crashed before it reported its environment can share a lane with a sibling job.
  const Source &source = entry->run->source, &pass_source = pass.run->source;
  if (!source.ci_run_id.empty() && source.ci_run_id == pass_source.ci_run_id &&
      source.provider == pass_source.provider && source.attempt == pass_source.attempt)
    return false;
  RemovePresentTests(pass);
  if (!absent_tests.empty()) return false;
  if (IsCoveredBy(*pass.run)) return true;
  if (first_pass == nullptr) {
    first_pass = &pass;
    failing_tests = entry->results->failed - pass.results->passed;
    return false;
  }
  failing_tests = failing_tests - pass.results->passed;
  const bool failed_only_in_tests = entry->has_failed_tests() && !entry->run->crashed;
  return (failed_only_in_tests && failing_tests.empty()) ||
         pass.start() - first_pass->start() >= kMaxStageDelay;
}

void PendingStages::AddFailedRun(const Entry& entry) {
  for (FailedRun& earlier : failed_runs_) earlier.RemovePresentTests(entry);
  std::erase_if(failed_runs_, [&](const FailedRun& earlier) {
    // An incomplete run may lack the shard that crashed.
    const bool needs_all_jobs = earlier.entry->run->crashed && !entry.run->crashed;
    return IncludesStages(*entry.run, *earlier.entry->run) && earlier.absent_tests.empty() &&
           (entry.is_complete || !needs_all_jobs);
  });
  failed_runs_.push_back(
      {.entry = &entry, .absent_tests = entry.is_outage ? entry.results->failed : TestSet()});
}

void PendingStages::AddPassedRun(const Entry& entry) {
  for (FailedRun& failed : std::exchange(failed_runs_, {})) {
    if (!failed.IsClearedByPass(entry)) failed_runs_.push_back(std::move(failed));
  }
}

void PendingStages::AddOtherRun(const Entry& entry) {
  for (FailedRun& failed : failed_runs_) {
    if (IncludesStages(*entry.run, *failed.entry->run)) failed.covering_runs.push_back(entry.run);
  }
}

}  // namespace testscope::analysis
