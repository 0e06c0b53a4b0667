#include "app/gate/job_loader.h"

#include <algorithm>

#include "app/gate/job_cache.h"
#include "ingest/runs/verdicts.h"
#include "store/tables/jobs.h"
#include "store/tables/run_heads.h"

namespace testscope::app {
namespace {

// Returns the distinct modes of the failed attempts of `fingerprint`, the last attempt's last. Some
// reports give an error only for one attempt, so earlier attempts without one are left out.
Result<analysis::AttemptModes> LoadJobModes(const ProjectView& view, const store::StoredJob& job,
                                            FingerprintId fingerprint,
                                            analysis::FailureModeCache& cache) {
  analysis::AttemptModes modes;
  const auto attempts =
      std::ranges::equal_range(job.attempts, fingerprint, {}, &store::Attempt::fingerprint);
  for (const store::Attempt& attempt : attempts) {
    if (attempt.verdict < Verdict::kFlaky || attempt.headline.empty()) continue;
    auto mode =
        TRY(cache.LoadMode(view, {fingerprint, ToUnderlying(attempt.failure), attempt.headline}));
    std::erase(modes, mode);
    modes.push_back(std::move(mode));
  }
  if (modes.empty() ||
      (attempts.back().verdict == Verdict::kFailed && attempts.back().headline.empty()))
    modes.push_back(TRY(cache.LoadMode(view, {fingerprint})));
  return modes;
}

// Caches the modes of the failed attempts of `job` with few queries.
Status PreloadJobModes(const ProjectView& view, const store::StoredJob& job,
                       analysis::FailureModeCache& cache) {
  std::vector<FailedAttempt> attempts;
  for (const store::Attempt& attempt : job.attempts) {
    if (attempt.verdict >= Verdict::kFlaky)
      attempts.push_back({attempt.fingerprint, ToUnderlying(attempt.failure)});
  }
  std::vector<const FailedAttempt*> pointers;
  pointers.reserve(attempts.size());
  for (const FailedAttempt& attempt : attempts) pointers.push_back(&attempt);
  TRY(cache.LoadModes(view, pointers));
  return {};
}

Result<analysis::JobResults> ToJobResults(const ProjectView& view, const Run& run,
                                          store::StoredJob stored_job,
                                          analysis::FailureModeCache* mode_cache) {
  store::JobHeader& header = stored_job.header;
  analysis::JobResults job{&run, std::move(header.job), header.finished, header.crashed};
  if (mode_cache != nullptr) TRY(PreloadJobModes(view, stored_job, *mode_cache));
  const Results results = ingest::FoldAttempts(stored_job.attempts);
  std::vector<TestId> tests, passed, failed;
  tests.reserve(results.size());
  passed.reserve(results.size());
  for (size_t index = 0; index < results.size(); ++index) {
    const TestId test = view.catalog().test_of(results.fingerprint[index]);
    const Verdict verdict = results.verdict[index];
    tests.push_back(test);
    if (verdict != Verdict::kSkipped) (IsPass(verdict) ? passed : failed).push_back(test);
    if (verdict < Verdict::kFlaky || mode_cache == nullptr) continue;
    const FailureDetails& details = *results.FindFailureDetails(index);
    job.failures.push_back(
        {test, IsPass(verdict), details.failed_attempts, details.message,
         TRY(LoadJobModes(view, stored_job, results.fingerprint[index], *mode_cache))});
  }
  std::ranges::stable_sort(job.failures, {}, &analysis::JobFailure::test);
  job.tests = TestSet::FromIds(std::move(tests));
  job.failed = TestSet::FromIds(std::move(failed));
  job.passed = TestSet::FromIds(std::move(passed)) - job.failed;
  return job;
}

Result<analysis::Jobs> LoadRunJobs(const ProjectView& view, const Run& run,
                                   analysis::FailureModeCache* mode_cache) {
  // Decoding a smaller run takes about as long as the query for its cache key.
  constexpr int64_t kMinCachedTestCount = 5000;
  const store::Project& project = view.project();
  std::optional<JobCache::Key> key;
  if (run.counts.tests() >= kMinCachedTestCount)
    key = {TRY(store::HashRunJobs(view.db(), project.id, run.id)), project.links_revision};
  if (key && mode_cache == nullptr) {
    if (auto cached_jobs = view.job_cache().Find(*key, run)) return *std::move(cached_jobs);
  }
  analysis::Jobs jobs;
  for (store::StoredJob& job : TRY(store::ReadRunJobs(view.db(), project.id, run.id)))
    jobs.push_back(TRY(ToJobResults(view, run, std::move(job), mode_cache)));
  if (key) view.job_cache().Insert(*key, jobs);
  return jobs;
}

}  // namespace

Result<analysis::Jobs> LoadJobResults(const ProjectView& view, std::span<const Run* const> runs,
                                      analysis::FailureModeCache* mode_cache) {
  analysis::Jobs jobs;
  for (const Run* run : runs) {
    for (analysis::JobResults& job : TRY(LoadRunJobs(view, *run, mode_cache)))
      jobs.push_back(std::move(job));
  }
  return jobs;
}

}  // namespace testscope::app
