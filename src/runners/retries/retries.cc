#include "runners/retries/retries.h"

#include <algorithm>
#include <utility>

#include "runners/retries/failure_retrier.h"
#include "runners/retries/leak_check.h"
#include "runners/retries/new_tests.h"
#include "runners/retries/unexecuted_tests.h"

namespace testscope::runners {
namespace {

// Returns the tests that the change adds and that have become flaky in the log.
std::vector<RunnerTest> ListNewFlakyTests(RetrySession& session) {
  std::vector<RunnerTest> tests;
  for (size_t index = 0; index < session.log().tests().size(); ++index) {
    const TestOutcome& test = session.log().tests()[index];
    if (test.verdict == Verdict::kFlaky && session.GetHistory(index).is_added)
      tests.push_back(test.test);
  }
  return tests;
}

}  // namespace

std::optional<bool> HasRunAllTests(const RunOutcome& run) {
  if (!run.unexecuted_tests) return std::nullopt;
  return run.unexecuted_tests->empty();
}

RetriedJob RetryJob(RunOutcome first_run, const RetryPolicy& policy, const RetryHooks& hooks,
                    Executor& executor, Job& job) {
  const int exit_code = first_run.exit_code;
  const bool can_continue = !first_run.interrupted && !first_run.has_build_error &&
                            first_run.read_error.empty() && !first_run.reports.empty();
  const bool has_other_failure = HasFailureOutsideTests(first_run);
  const Millis timeout = GetRetryTimeout(policy, first_run.duration);
  std::optional<std::vector<RunnerTest>> unexecuted_tests = first_run.unexecuted_tests;
  job.ran_all_tests = HasRunAllTests(first_run);
  JobLog log(std::move(first_run));
  if (!can_continue) return {.reports = log.BuildReports()};
  // Failed tests that are found later must not seem to explain the first exit code.
  if (has_other_failure && !log.HasErrors())
    log.AddError(
        Format("the command exited with code {}, which no failed test explains", exit_code));

  RetriedJob retried_job;
  RetrySession session(executor, hooks, timeout, log);
  const bool has_failed = exit_code != 0 || log.HasFailedTests();
  const bool is_retried = has_failed && policy.retries.is_enabled();
  bool is_mass_failure = false;
  if (is_retried) {
    FailureRetrier retrier(session, policy);
    is_mass_failure = retrier.IsMassFailure();
    if (!is_mass_failure) {
      job.ran_all_tests = RunUnexecutedTests(std::move(unexecuted_tests), session);
      is_mass_failure = retrier.IsMassFailure();
    }
    if (!is_mass_failure) {
      retrier.RetryFailedTests();
      retried_job.order_dependent_tests = CheckForLeakedState(retrier.passes(), session);
    }
  }
  if (policy.new_test_repeats.is_enabled() && !is_mass_failure)
    RepeatNewTests(policy.new_test_repeats, session);
  retried_job.new_flaky_tests = ListNewFlakyTests(session);

  job.cancelled |= executor.was_interrupted();
  if (is_retried) {
    job.retry_time = session.retry_time();
    job.duration = job.duration.value_or(Millis()) + session.retry_time();
    if (job.ran_all_tests == false && !log.HasFailedTests() && !log.HasErrors())
      log.AddError("the runner stopped early, and some tests could not be run afterwards");
  }
  const bool is_passing = !log.HasFailedTests() && !log.HasErrors() && !job.cancelled;
  if (is_retried && is_passing) {
    job.exit_code = 0;
  } else if (is_retried && job.ran_all_tests == true && !job.cancelled) {
    job.exit_code = 1;  // The code of a crash would hide that the other tests have run since.
  }
  retried_job.is_proven_green = is_passing && retried_job.new_flaky_tests.empty() &&
                                (!has_failed || job.ran_all_tests == true);
  retried_job.experiment_time = session.experiment_time();
  retried_job.reports = log.BuildReports();
  return retried_job;
}

}  // namespace testscope::runners
