#include "runners/retries/retry_session.h"

#include <algorithm>
#include <utility>

#include "formats/executions.h"

namespace testscope::runners {

TestHistory RetrySession::GetHistory(size_t index) {
  if (index >= histories_.size()) {
    histories_ = hooks_.load_histories(log_);
    histories_.resize(log_.tests().size());
  }
  return histories_[index];
}

TestHistory RetrySession::LoadHistoryAfterFailure(size_t index, Execution failure) const {
  JobLog log = log_;
  log.AppendAttempts(index, {std::move(failure)});
  const std::vector<TestHistory> histories = hooks_.load_histories(log);
  return index < histories.size() ? histories[index] : TestHistory();
}

std::optional<RunOutcome> RetrySession::Run(const RunRequest& request, RunPurpose purpose,
                                            Millis max_time) {
  if (executor_.was_interrupted()) return std::nullopt;
  const Millis remaining_time = GetRemainingTime();
  std::optional<RunOutcome> outcome;
  if (remaining_time > Millis()) {
    Result<RunOutcome> result = executor_.Run(request, std::min(remaining_time, max_time));
    if (!result) {
      PrintMessage("cannot run tests again: " + result.error().message);
      return std::nullopt;
    }
    (purpose == RunPurpose::kRetry ? retry_time_ : experiment_time_) += result->duration;
    if (result->interrupted) return std::nullopt;
    if (!result->read_error.empty()) PrintMessage(result->read_error);
    outcome = *std::move(result);
  }
  if (outcome && (!outcome->timed_out || max_time < remaining_time)) return outcome;
  timeout_ = std::min(timeout_, retry_time_ + experiment_time_);
  if (!std::exchange(has_reported_timeout_, true))
    PrintMessage(Format("--retry-timeout expired after {}", FormatDuration(timeout_)));
  return outcome;
}

Result<std::vector<RunnerTest>> RetrySession::ListTests() {
  const auto start_time = std::chrono::steady_clock::now();
  auto tests = executor_.ListTests(GetRemainingTime());
  retry_time_ += std::chrono::round<Millis>(std::chrono::steady_clock::now() - start_time);
  return tests;
}

RunRequest RetrySession::SelectTests(std::span<const size_t> indexes) const {
  RunRequest request{.tests = std::vector<RunnerTest>()};
  for (const size_t index : indexes) {
    // A skipped test that ran later has two indexes.
    const RunnerTest& test = log_.tests()[index].test;
    if (log_.GetIndex(test) == index) request.tests->push_back(test);
  }
  return request;
}

RunRequest RetrySession::SelectInOrder(std::span<const size_t> indexes) const {
  RunRequest request = SelectTests(indexes);
  request.order = GetCapabilities().can_order ? TestOrder::kAsGiven : TestOrder::kDefault;
  request.workers = WorkerMode::kOne;
  request.loads_all_files = true;
  return request;
}

void MarkAsExperiment(std::string_view description, Execution& execution) {
  formats::AddStep({.name = Format("Experiment: {}", description),
                    .status = IsPass(execution.verdict) ? StepStatus::kOk : StepStatus::kError,
                    .start = execution.start,
                    .duration = execution.duration,
                    .attributes = {{"testscope.experiment", "true"}}},
                   execution);
}

}  // namespace testscope::runners
