#include "analysis/gate/usual_tests.h"

#include <algorithm>

#include "analysis/gate/ci_runs.h"

namespace testscope::analysis {
namespace {

TestSet UniteFailedTests(const JobList& jobs) {
  TestSet tests;
  for (const JobResults* job : jobs) tests |= job->failed;
  return tests;
}

// Returns the tests that `jobs` executed. A test that a first attempt without failures skipped is
// left out, because only some jobs of a matrix execute it.
TestSet UniteExecutedTests(const JobList& jobs) {
  TestSet executed, skipped;
  for (const JobResults* job : jobs) {
    executed |= job->executed();
    if (job->is_clean() && job->run->source.attempt <= 1) skipped |= job->tests - job->passed;
  }
  return executed - skipped;
}

// Returns the tests that at least two of the other changes ran, so that those which one change adds
// are left out.
UsualTests FindTestsOfOtherChanges(const JobResults& job, const LaneReference& reference,
                                   ShardScope shard_scope) {
  UsualTests usual;
  TestSet seen_tests;
  size_t change_count = 0;
  for (const Jobs& commit : reference.other_changes) {
    const JobList jobs = FindCorrespondingJobs(job, commit, shard_scope);
    if (jobs.empty()) continue;
    const TestSet tests = UniteExecutedTests(jobs);
    usual.tests |= tests & seen_tests;
    seen_tests |= tests;
    if (++change_count == 1) usual.run = jobs.front()->run;
  }
  if (change_count == 1) usual.tests = seen_tests;
  return usual;
}

}  // namespace

JobList FindCorrespondingJobs(const JobResults& job, std::span<const JobResults> candidates,
                              ShardScope shard_scope) {
  const JobDetails& details = job.details();
  const auto select_jobs = [&](const TestSet& shared_tests) {
    JobList jobs;
    for (const JobResults& other : candidates) {
      const Shard shard = other.details().shard;
      const bool is_shard_pair = details.shard.total > 1 && shard.total > 1;
      if (other.details().stage == details.stage &&
          (shard_scope == ShardScope::kSameShard
               ? shard == details.shard
               : is_shard_pair || other.tests.Intersects(shared_tests))) {
        jobs.push_back(&other);
      }
    }
    return jobs;
  };
  JobList jobs = select_jobs(job.failed);
  if (jobs.empty() || (details.shard.total <= 1 && jobs.front()->details().shard.total > 1))
    jobs = select_jobs(job.tests);
  return jobs;
}

UsualTests FindUsualTests(const JobResults& job, const LaneReference& reference,
                          ShardScope shard_scope) {
  const auto covers_suite = [](const JobResults* other) {
    return CoversFullSuite(*other->run, other->run->partial);
  };
  UsualTests usual;
  size_t commit_count = 0;
  // A failure on the base may have cut that job short too, so earlier commits are added until one
  // has no failure.
  for (const Jobs& commit : reference.base_commits) {
    const JobList jobs = FindCorrespondingJobs(job, commit, shard_scope);
    if (jobs.empty()) continue;
    const TestSet tests = UniteExecutedTests(jobs), failed = UniteFailedTests(jobs);
    const bool is_first = ++commit_count == 1;
    if (is_first) usual.run = jobs.front()->run;
    usual.tests |= tests;
    usual.always_failing = is_first ? failed : usual.always_failing & failed;
    if (std::ranges::all_of(jobs, &JobResults::is_clean) && std::ranges::any_of(jobs, covers_suite))
      return {std::move(usual.tests), usual.run};
  }
  if (commit_count < kMaxReferenceCommits) usual.always_failing = {};
  // The few tests that an old commit has in addition were removed since. If they are many, the base
  // has been cut short since.
  const JobList clean_jobs =
      FindCorrespondingJobs(job, reference.last_clean_base_commit, shard_scope);
  const TestSet clean_tests = UniteExecutedTests(clean_jobs);
  if (IsTestCountLow(std::ssize(usual.tests), std::ssize(clean_tests)))
    return {usual.tests | clean_tests, clean_jobs.front()->run};
  return commit_count > 0 ? usual : FindTestsOfOtherChanges(job, reference, shard_scope);
}

}  // namespace testscope::analysis
