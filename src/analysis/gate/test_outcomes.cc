#include "analysis/gate/test_outcomes.h"

#include <algorithm>

namespace testscope::analysis {
namespace {

// Returns the state of the failure of `test` in `job`, which belongs to the first of `attempts`.
// Only a pass in a later attempt of the same stage clears it. If several jobs of its stage and
// shard ran the test, then that many must pass in one attempt.
TestOutcome::State ApplyReruns(TestId test, const JobResults& job,
                               std::span<const JobList> attempts) {
  const JobDetails& details = job.details();
  const auto matrix_size = std::ranges::count_if(attempts.front(), [&](const JobResults* other) {
    return other->details().stage == details.stage && other->details().shard == details.shard &&
           (other->passed.Contains(test) || other->failed.Contains(test));
  });
  auto state = TestOutcome::State::kFailed;
  for (const JobList& rerun : attempts.subspan(1)) {
    const auto pass_count = std::ranges::count_if(rerun, [&](const JobResults* other) {
      return other->details().stage == details.stage && other->passed.Contains(test);
    });
    if (pass_count >= matrix_size) return TestOutcome::State::kPassedOnRerun;
    if (pass_count > 0) state = TestOutcome::State::kAmbiguousRerun;
  }
  return state;
}

}  // namespace

std::map<TestId, std::vector<TestOutcome>> FindTestOutcomes(std::span<const CiRun> ci_runs) {
  std::map<TestId, std::vector<TestOutcome>> outcomes_by_test;
  for (const CiRun& ci_run : ci_runs) {
    for (std::span attempts(ci_run.attempts); !attempts.empty(); attempts = attempts.subspan(1)) {
      for (const JobResults* job : attempts.front()) {
        if (!job->is_judged) continue;
        for (const JobFailure& failure : job->failures) {
          std::vector<TestOutcome>& outcomes = outcomes_by_test[failure.test];
          if (outcomes.empty() || outcomes.back().ci_run != &ci_run) outcomes.push_back({&ci_run});
          TestOutcome& outcome = outcomes.back();
          outcome.modes.append_range(failure.modes);
          const TestOutcome::State state = failure.passed_on_retry
                                               ? TestOutcome::State::kPassedOnRetry
                                               : ApplyReruns(failure.test, *job, attempts);
          if (state < outcome.state) continue;
          outcome.state = state;
          outcome.job = job;
          outcome.failure = &failure;
        }
      }
    }
  }
  return outcomes_by_test;
}

}  // namespace testscope::analysis
