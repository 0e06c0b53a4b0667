#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runners/execution/executor.h"
#include "runners/retries/job_log.h"
#include "runners/retries/retry_policy.h"
#include "runners/retries/test_sequences.h"

namespace testscope::runners {

// An experiment is a run that no CI job would make by itself. Its time is not part of the job, and
// its attempts are recorded only if they change a verdict.
enum class RunPurpose : uint8_t { kRetry, kExperiment };

// The state that the steps after a first run share: the job's results, the history and the time
// that is left. Its arguments must outlive it.
class RetrySession {
 public:
  RetrySession(Executor& executor, const RetryHooks& hooks, Millis timeout, JobLog& log)
      : executor_(executor), hooks_(hooks), timeout_(timeout), log_(log), sequences_(log) {}

  JobLog& log() { return log_; }
  TestSequences& sequences() { return sequences_; }
  Capabilities GetCapabilities() const { return executor_.GetCapabilities(); }
  void PrintMessage(const std::string& message) const { hooks_.print_message(message); }

  // Returns the history of the test `index`. It is loaded again after the log has gained tests.
  TestHistory GetHistory(size_t index);
  // Returns the history that the test `index` would have if the log had `failure` for it.
  TestHistory LoadHistoryAfterFailure(size_t index, Execution failure) const;

  Millis retry_time() const { return retry_time_; }
  Millis experiment_time() const { return experiment_time_; }
  Millis GetRemainingTime() const { return timeout_ - retry_time_ - experiment_time_; }

  // Runs `request` for at most the remaining time and `max_time`. Returns nullopt, after printing
  // the reason, if it could not run or was interrupted.
  std::optional<RunOutcome> Run(const RunRequest& request, RunPurpose purpose,
                                Millis max_time = Millis::max());
  Result<std::vector<RunnerTest>> ListTests();

  // Returns a request for the tests with `indexes`.
  RunRequest SelectTests(std::span<const size_t> indexes) const;
  // Returns a request that runs them in one worker, in their order as far as the runner allows.
  RunRequest SelectInOrder(std::span<const size_t> indexes) const;

 private:
  Executor& executor_;
  const RetryHooks& hooks_;
  Millis timeout_;
  JobLog& log_;
  TestSequences sequences_;
  std::vector<TestHistory> histories_;
  Millis retry_time_{};
  Millis experiment_time_{};
  bool has_reported_timeout_ = false;
};

// Adds a step to `execution` that marks it as an attempt of the experiment `description`.
void MarkAsExperiment(std::string_view description, Execution& execution);

}  // namespace testscope::runners
