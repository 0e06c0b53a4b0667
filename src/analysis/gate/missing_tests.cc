#include "analysis/gate/missing_tests.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analysis/gate/early_exit.h"
#include "analysis/gate/usual_tests.h"

namespace testscope::analysis {
namespace {

const LaneReference& GetLaneReference(const GateInput& input, LaneKey lane) {
  static const LaneReference kNoReference;
  const auto reference = input.references.find(lane);
  return reference != input.references.end() ? reference->second : kNoReference;
}

bool IsDeclaredPartial(const JobResults& job) {
  return job.details().suite_scope == SuiteScope::kPartial;
}

// Returns whether `a` and `b` are jobs of one stage of one CI run in one lane. Shards without a CI
// run id are matched by their number of shards.
bool IsSameStage(const JobResults& a, const JobResults& b) {
  const Source &a_source = a.run->source, &b_source = b.run->source;
  const uint32_t shard_total = a.details().shard.total;
  return a.lane() == b.lane() && a.details().stage == b.details().stage &&
         a_source.provider == b_source.provider && a_source.ci_run_id == b_source.ci_run_id &&
         (!a_source.ci_run_id.empty() || a.run == b.run ||
          (shard_total > 1 && shard_total == b.details().shard.total));
}

// Returns the usual tests of `job`, with those that it executed in earlier commits of the change.
UsualTests FindUsualAndAddedTests(const JobResults& job, const LaneReference& reference) {
  UsualTests usual = FindUsualTests(job, reference);
  JobList jobs = FindCorrespondingJobs(job, reference.earlier_clean_commit);
  const JobList failed_jobs = FindCorrespondingJobs(job, reference.earlier_failed_commit);
  // A later commit without failures shows which tests the change still has.
  if (jobs.empty() ||
      (!failed_jobs.empty() && failed_jobs.front()->run->start > jobs.front()->run->start))
    jobs.append_range(failed_jobs);
  TestSet added_tests;
  for (const JobResults* earlier : jobs) added_tests |= earlier->executed();
  // Another job of a matrix may have executed the tests that this one skips.
  for (const JobResults* earlier : jobs) {
    if (earlier->is_clean()) added_tests = added_tests - (earlier->tests - earlier->passed);
  }
  usual.tests |= added_tests;
  if (usual.run == nullptr && !jobs.empty()) usual.run = jobs.front()->run;
  return usual;
}

// Returns the tests that the change's jobs without a failure usually run, but lack or skip.
TestSet FindRemovedTests(const GateInput& input, std::span<const CiRun> ci_runs) {
  TestSet removed;
  // A rerun may select tests, so only the first attempt of a CI run is used.
  const auto add_removed_tests = [&](const CiRun& ci_run) {
    const JobList& jobs = ci_run.attempts.front();
    const Run& run = *jobs.front()->run;
    if (!run.complete() || run.source.attempt > 1 || run.suite_scope == SuiteScope::kPartial)
      return;
    TestSet usual_tests, present_tests, unreliable_tests;
    for (const JobResults* job : jobs) {
      present_tests |= job->executed();
      const LaneReference& reference = GetLaneReference(input, job->lane());
      // An earlier commit also lacks the tests that a later one added.
      const bool is_gated = std::ranges::contains(input.jobs, job->run, &JobResults::run);
      (job->is_clean() ? usual_tests : unreliable_tests) |=
          (is_gated ? FindUsualAndAddedTests(*job, reference) : FindUsualTests(*job, reference))
              .tests;
    }
    removed |= usual_tests - unreliable_tests - present_tests;
  };
  std::ranges::for_each(ci_runs, add_removed_tests);
  for (const auto& [lane, reference] : input.references) {
    std::ranges::for_each(GroupIntoCiRuns(reference.earlier_clean_commit), add_removed_tests);
  }
  return removed;
}

// Returns `job` as it was before its retries.
JobResults RemoveRetries(JobResults job) {
  std::vector<TestId> failed_tests;
  for (JobFailure& failure : job.failures) {
    failure.passed_on_retry = false;
    failed_tests.push_back(failure.test);
  }
  job.failed = TestSet::FromIds(std::move(failed_tests));
  job.passed = job.passed - job.failed;
  return job;
}

class CutShortDetector {
 public:
  CutShortDetector(const GateInput& input, std::span<const CiRun> ci_runs)
      : input_(input), ci_runs_(ci_runs) {
    for (const JobResults& job : input.jobs) commit_tests_ |= job.executed();
  }

  // `familiar_tests` are those whose failures are excused and have occurred elsewhere.
  std::optional<ProblemFinding> Inspect(const JobResults& job, const TestSet& familiar_tests) {
    TestSet present_tests = job.executed(), rerun_tests;
    bool has_complete_rerun = false, has_same_command = false;
    for (const JobResults& other : input_.jobs) {
      if (!IsSameStage(job, other)) continue;
      // Another matrix job in the same lane does not make up for the tests of this one.
      if (other.run == job.run && other.details().shard == job.details().shard &&
          other.tests.Intersects(job.failed)) {
        continue;
      }
      present_tests |= other.executed();
      if (other.run->source.attempt <= job.run->source.attempt) continue;
      if (IsCompleteRerun(other, job)) {
        has_complete_rerun = true;
        has_same_command |= !job.job.command.empty() && other.job.command == job.job.command;
      }
      rerun_tests |= other.executed();
    }
    ProblemFinding problem{GateProblemKind::kCutShort, job.lane(), job.run};
    problem.stage = job.details().stage;
    if (!IsDeclaredPartial(job)) {
      UsualTests usual = FindExpectedTests(job);
      // After a complete rerun, a test that no job of the commit has was removed. If many are
      // missing, the rerun may have selected tests, unless it had the same command.
      if (has_same_command ||
          (has_complete_rerun &&
           !IsTestCountLow(std::ssize(usual.tests & present_tests), std::ssize(usual.tests)))) {
        usual.tests = usual.tests & commit_tests_;
      }
      AddMissingTests(job, usual, usual.tests - present_tests, familiar_tests, problem);
    }
    if (problem.missing_tests.empty() && !rerun_tests.Includes(job.failed))
      AddEarlyExit(job, problem);
    if (problem.cause == ProblemFinding::Cause::kOther) return std::nullopt;
    return problem;
  }

  // A shard that collects nothing by mistake ends like one that was given nothing. It is a problem
  // if the commit lacks tests of its stage, however the base divided them.
  std::optional<ProblemFinding> InspectEmptyShard(const JobResults& job) const {
    if (input_.is_single_job || job.details().shard.total <= 1 || IsDeclaredPartial(job))
      return std::nullopt;
    const LaneReference& reference = GetLaneReference(input_, job.lane());
    // A job without shards corresponds only to a job that shares a test with it.
    JobResults whole_stage = job;
    for (const auto* commits : {&reference.base_commits, &reference.other_changes}) {
      for (const Jobs& commit : *commits) {
        for (const JobResults& other : commit) whole_stage.tests |= other.tests;
      }
    }
    const UsualTests usual = FindUsualTests(whole_stage, reference);
    ProblemFinding problem{GateProblemKind::kCutShort, job.lane(), job.run};
    problem.cause = ProblemFinding::Cause::kEmptyShard;
    problem.stage = job.details().stage;
    problem.reference_run = usual.run;
    for (const TestId test : usual.tests - commit_tests_) problem.missing_tests.push_back(test);
    return problem.missing_tests.empty() ? std::nullopt : std::optional(std::move(problem));
  }

 private:
  // Returns whether `rerun` repeated all of `job`, not only its failed tests, without a failure.
  static bool IsCompleteRerun(const JobResults& rerun, const JobResults& job) {
    return rerun.is_clean() && !IsDeclaredPartial(rerun) && rerun.passed.Includes(job.executed()) &&
           !job.failed.Includes(rerun.passed);
  }

  static void AddEarlyExit(const JobResults& results, ProblemFinding& problem) {
    const Job& job = results.job;
    const int64_t failed_count = std::ssize(results.failed);
    // A Go panic ends the test executable of its package.
    const auto is_panic = [](const JobFailure& failure) {
      return !failure.passed_on_retry && failure.message.starts_with("panic: ");
    };
    // The runner's own account replaces the signs of fail-fast.
    const bool is_unknown = !job.ran_all_tests;
    if (is_unknown && std::ranges::any_of(results.failures, is_panic))
      problem.cause = ProblemFinding::Cause::kPanic;
    if (job.ran_all_tests == false) {
      problem.cause = ProblemFinding::Cause::kUnexecutedTests;
    } else if (is_unknown && HasReachedFailureLimit(job.command, failed_count)) {
      problem.cause = ProblemFinding::Cause::kFailFastOption;
    } else if (HasCommandAfterTests(job.command)) {
      problem.cause = ProblemFinding::Cause::kCommandChain;
    } else if (job.exit_code.value_or(0) != 0 &&
               !IsTestFailureExitCode(job.command, *job.exit_code, failed_count)) {
      problem.cause = ProblemFinding::Cause::kExitCode;
      problem.exit_code = job.exit_code;
    }
  }

  UsualTests FindExpectedTests(const JobResults& job) const {
    const LaneReference& reference = GetLaneReference(input_, job.lane());
    if (!input_.is_single_job || job.details().shard.total <= 1)
      return FindUsualAndAddedTests(job, reference);
    UsualTests usual = FindUsualTests(job, reference);
    // The other shards may still be running.
    if (job.planned_tests) {
      usual.tests = usual.tests & *job.planned_tests;
    } else if (UsualTests shard = FindUsualTests(job, reference, ShardScope::kSameShard);
               shard.tests.Includes(job.tests & usual.tests) && shard.run != nullptr) {
      return shard;
    }
    return usual;
  }

  void AddMissingTests(const JobResults& job, const UsualTests& usual, TestSet missing,
                       const TestSet& familiar_tests, ProblemFinding& problem) {
    if (missing.empty()) return;
    if (!removed_tests_) removed_tests_ = FindRemovedTests(input_, ci_runs_) - commit_tests_;
    missing = missing - *removed_tests_;
    if (missing.empty()) return;
    // A test that always fails would never allow a job without failures. The base shows that this
    // failure does not stop the runner, so a few missing tests were removed.
    const int64_t usual_count = std::ssize(usual.tests);
    if ((usual.always_failing & familiar_tests).Includes(job.failed) &&
        !IsTestCountLow(usual_count - std::ssize(missing), usual_count)) {
      return;
    }
    problem.cause = ProblemFinding::Cause::kMissingTests;
    problem.reference_run = usual.run;
    for (const TestId test : missing) problem.missing_tests.push_back(test);
  }

  const GateInput& input_;
  std::span<const CiRun> ci_runs_;
  TestSet commit_tests_;                  // Those that any job of the commit executed.
  std::optional<TestSet> removed_tests_;  // Computed on first use.
};

}  // namespace

void FindCutShortJobs(const GateInput& input, std::span<const CiRun> ci_runs,
                      GateDecision& decision) {
  std::set<LaneKey> incomplete_lanes;
  for (const ProblemFinding& problem : decision.problems) incomplete_lanes.insert(problem.lane);
  CutShortDetector detector(input, ci_runs);
  std::set<std::pair<LaneKey, std::vector<TestId>>> reported;  // Shards share their missing tests.
  for (const CiRun& ci_run : ci_runs) {
    if (incomplete_lanes.contains(ci_run.lane())) continue;
    std::vector<TestId> excused, familiar;
    for (const FailureFinding& failure : decision.failures) {
      if (IsBlocking(failure.kind) ||
          LaneKey(failure.run->cycle, failure.run->environment) != ci_run.lane()) {
        continue;
      }
      excused.push_back(failure.test);
      if (failure.reason != GateReason::kNewFailureMode) familiar.push_back(failure.test);
    }
    const TestSet excused_tests = TestSet::FromIds(std::move(excused));
    const TestSet familiar_tests = TestSet::FromIds(std::move(familiar));
    for (const JobResults* job : ci_run.jobs()) {
      const bool was_replaced = !job->has_ended_normally() && job->run != &ci_run.last_run();
      if (!job->is_judged) continue;
      std::optional<ProblemFinding> problem;
      if (job->has_unchecked_retries() && excused_tests.Includes(job->failed)) {
        problem = detector.Inspect(RemoveRetries(*job), familiar_tests);
        if (problem) problem->stage = job->details().stage;  // It pointed into the copy.
      } else if (was_replaced || job->failed.Intersects(excused_tests)) {
        problem = detector.Inspect(*job, familiar_tests);
      } else if (job->tests.empty() && job->is_clean()) {
        problem = detector.InspectEmptyShard(*job);
      }
      if (problem && reported.emplace(problem->lane, problem->missing_tests).second)
        decision.problems.push_back(*std::move(problem));
    }
  }
}

void FindDeletedAndSkippedTests(const GateInput& input, GateDecision& decision) {
  TestSet present_tests, executed_tests;
  for (const JobResults& job : input.jobs) {
    present_tests |= job.tests;
    executed_tests |= job.passed | job.failed;
  }
  std::map<TestId, WarningFinding> warnings;
  JobList base_jobs, failed_jobs;
  TestSet earlier_tests, earlier_executed_tests;
  for (const JobResults& job : input.jobs) {
    const LaneReference& reference = GetLaneReference(input, job.lane());
    std::pair corresponding_jobs(reference.base_commits.empty()
                                     ? JobList()
                                     : FindCorrespondingJobs(job, reference.base_commits.front()),
                                 FindCorrespondingJobs(job, reference.earlier_failed_commit));
    // All shards of a stage correspond to the same jobs.
    if (corresponding_jobs != std::tie(base_jobs, failed_jobs)) {
      std::tie(base_jobs, failed_jobs) = std::move(corresponding_jobs);
      earlier_tests = {};
      for (const JobResults* earlier : failed_jobs) earlier_tests |= earlier->failed;
      earlier_executed_tests = earlier_tests;
      for (const JobResults* earlier : base_jobs) {
        earlier_tests |= earlier->tests;
        earlier_executed_tests |= earlier->executed();
      }
    }

    for (const TestId test : (earlier_executed_tests & job.tests) - executed_tests) {
      warnings.try_emplace(test, GateWarningKind::kSkipped, test, job.run);
    }
    const auto blocks_run = [&](const FailureFinding& failure) {
      return failure.run == job.run && IsBlocking(failure.kind);
    };
    if (IsDeclaredPartial(job) || std::ranges::any_of(decision.failures, blocks_run) ||
        std::ranges::contains(decision.problems, job.lane(), &ProblemFinding::lane)) {
      continue;
    }
    for (const TestId test : earlier_tests - present_tests) {
      warnings.try_emplace(test, GateWarningKind::kDeleted, test, job.run);
    }
  }
  for (auto& [test, warning] : warnings) {
    const auto failure = input.earlier_failures.find(test);
    if (failure != input.earlier_failures.end()) warning.earlier_failure = failure->second;
    decision.warnings.push_back(warning);
  }
}

}  // namespace testscope::analysis
