#include "app/history/run_details.h"

#include <algorithm>
#include <tuple>

#include "ingest/runs/verdicts.h"
#include "store/tables/jobs.h"

namespace testscope::app {
namespace {

Result<std::vector<store::StoredJob>> LoadSortedJobs(const ProjectView& view, const Run& run,
                                                     const store::FingerprintFilter& filter = {}) {
  auto jobs = TRY(store::ReadRunJobs(view.db(), view.project().id, run.id, filter));
  std::ranges::stable_sort(jobs, {}, [](const store::StoredJob& stored_job) {
    const Job& job = stored_job.header.job;
    return std::tie(job.details.stage, job.details.shard, job.start);
  });
  return jobs;
}

RunStatus GetJobStatus(const store::JobHeader& head, const Counts& counts) {
  if (head.job.cancelled) return RunStatus::kCancelled;
  if (!head.finished) return RunStatus::kUnfinished;
  return head.crashed || counts.failed > 0 ? RunStatus::kFailed : RunStatus::kPassed;
}

// A set of the fingerprints of one catalog. A lookup is much faster than in a hash set.
class FingerprintBitmap {
 public:
  explicit FingerprintBitmap(const Catalog& catalog, std::span<const FingerprintId> ids = {})
      : bits_(catalog.id_limit()) {
    for (const FingerprintId id : ids) Add(id);
  }

  void Add(FingerprintId id) {
    if (ToUnderlying(id) < bits_.size()) bits_[ToUnderlying(id)] = true;
  }
  bool Contains(FingerprintId id) const {
    return ToUnderlying(id) < bits_.size() && bits_[ToUnderlying(id)];
  }

 private:
  std::vector<bool> bits_;
};

// Returns the tests that have several attempts, a failed attempt or a skip reason.
FingerprintBitmap FindRetriedOrFailedTests(const Catalog& catalog,
                                           const std::vector<store::StoredJob>& jobs) {
  FingerprintBitmap seen_tests(catalog), tests(catalog);
  for (const store::StoredJob& job : jobs) {
    for (const store::Attempt& attempt : job.attempts) {
      if (seen_tests.Contains(attempt.fingerprint) || attempt.verdict >= Verdict::kFlaky ||
          attempt.failure != store::FailureId{}) {
        tests.Add(attempt.fingerprint);
      }
      seen_tests.Add(attempt.fingerprint);
    }
  }
  return tests;
}

// Adds those of `tests` that have output, steps or artifacts to `notable_tests`.
Status AddTestsWithExtras(const ProjectView& view, const std::vector<store::StoredJob>& jobs,
                          const FingerprintBitmap& tests, FingerprintBitmap& notable_tests) {
  const auto is_undecided = [&](FingerprintId id) {
    return tests.Contains(id) && !notable_tests.Contains(id);
  };
  for (const store::StoredJob& job : jobs) {
    for (const auto& extras : TRY(store::ReadAttemptExtras(view.db(), job, is_undecided)))
      notable_tests.Add(job.attempts[extras.index].fingerprint);
  }
  return {};
}

Result<AttemptsByTest> ReadAttempts(const ProjectView& view,
                                    const std::vector<store::StoredJob>& jobs,
                                    const FingerprintBitmap& tests) {
  const auto is_requested = [&](FingerprintId id) { return tests.Contains(id); };
  AttemptsByTest attempts;
  for (const store::StoredJob& job : jobs) {
    auto executions = TRY(store::ReadExecutions(view.db(), job, view.catalog(), is_requested));
    auto execution = executions.begin();
    for (const store::Attempt& attempt : job.attempts) {
      if (!is_requested(attempt.fingerprint)) continue;
      std::vector<AttemptDetail>& test_attempts = attempts[attempt.fingerprint];
      const uint32_t last_number = !test_attempts.empty() && test_attempts.back().job == job.id
                                       ? test_attempts.back().number
                                       : 0;
      test_attempts.push_back({job.id, attempt.number != 0 ? attempt.number : last_number + 1,
                               std::move(*execution++)});
    }
  }
  return attempts;
}

}  // namespace

Result<std::vector<JobSummary>> LoadJobs(const ProjectView& view, const Run& run) {
  std::vector<JobSummary> summaries;
  for (const store::StoredJob& job : TRY(LoadSortedJobs(view, run))) {
    const Counts counts = CountVerdicts(ingest::FoldAttempts(job.attempts));
    summaries.push_back(
        {job.id, job.header.job, GetJobStatus(job.header, counts), counts, job.header.crashed});
  }
  return summaries;
}

Result<AttemptsByTest> LoadAttempts(const ProjectView& view, const Run& run,
                                    std::span<const FingerprintId> tests) {
  const FingerprintBitmap requested_tests(view.catalog(), tests);
  const auto is_requested = [&](FingerprintId id) { return requested_tests.Contains(id); };
  return ReadAttempts(view, TRY(LoadSortedJobs(view, run, is_requested)), requested_tests);
}

Result<NotableAttempts> LoadNotableAttempts(const ProjectView& view, const Run& run,
                                            std::span<const FingerprintId> tests,
                                            size_t max_notable_count) {
  const Catalog& catalog = view.catalog();
  const FingerprintBitmap requested_tests(catalog, tests);
  const auto jobs = TRY(
      LoadSortedJobs(view, run, [&](FingerprintId id) { return requested_tests.Contains(id); }));
  FingerprintBitmap notable_tests = FindRetriedOrFailedTests(catalog, jobs);
  FingerprintBitmap selected_tests(catalog);
  size_t test_count = 0, notable_count = 0;
  // The batches grow, so that few extras are read in vain if `max_notable_count` is reached early.
  while (test_count < tests.size() && notable_count < max_notable_count) {
    const auto batch = tests.subspan(
        test_count,
        std::min(tests.size() - test_count, std::max(max_notable_count, 4 * test_count)));
    TRY(AddTestsWithExtras(view, jobs, FingerprintBitmap(catalog, batch), notable_tests));
    for (const FingerprintId test : batch) {
      if (notable_tests.Contains(test)) {
        if (notable_count == max_notable_count) break;
        ++notable_count;
        selected_tests.Add(test);
      }
      ++test_count;
    }
  }
  if (notable_count == 0) return NotableAttempts{.test_count = test_count};
  return NotableAttempts{TRY(ReadAttempts(view, jobs, selected_tests)), test_count};
}

}  // namespace testscope::app
