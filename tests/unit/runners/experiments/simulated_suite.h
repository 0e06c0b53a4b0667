#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "base/format.h"
#include "base/hash.h"
#include "base/text.h"
#include "runners/experiments/diagnose.h"
#include "runners/experiments/verify.h"

namespace testscope::runners {

// What one attempt of the test under study can depend on.
struct SimulatedAttempt {
  const std::vector<size_t>& order;  // The indexes of the tests in the process.
  size_t position = 0;               // That of the test in `order`.
  const RunRequest& request;
  int64_t busy_thread_count = 0;
  uint32_t repetition = 0;
  double process_random = 0;  // These are uniform in [0, 1).
  double attempt_random = 0;

  bool RanAfter(size_t index) const {
    return std::ranges::contains(std::span(order).first(position), index);
  }
  bool RanBeside(size_t index) const {
    return request.workers == WorkerMode::kMany && std::ranges::contains(order, index);
  }
  std::string GetVariable(const std::string& name) const {
    for (const std::string& entry : request.env) {
      if (entry.starts_with(name + '=')) return entry.substr(name.size() + 1);
    }
    return {};
  }
};
using FailureRule = std::function<bool(const SimulatedAttempt&)>;

inline Capabilities MakeOrderingCapabilities() {
  return {.can_list = true,
          .can_repeat = true,
          .can_order = true,
          .has_workers = true,
          .hash_seed_variable = "SEED"};
}
inline Capabilities MakeShufflingCapabilities() {
  return {.can_list = true, .can_repeat = true, .can_shuffle = true, .has_workers = true};
}
inline Capabilities MakeMinimalCapabilities() { return {.can_shuffle = true, .has_workers = true}; }

// A runner with the tests "t0", "t1" and so on, of which only the one at `test_index` can fail.
class SimulatedSuite final : public Executor, public CpuLoad {
 public:
  SimulatedSuite(Capabilities capabilities, FailureRule rule, uint32_t seed = 1)
      : fails(std::move(rule)), capabilities_(std::move(capabilities)), random_(seed) {}

  static RunnerTest MakeTest(size_t index) {
    const std::string name = Format("t{}", index);
    return {.container = "suite", .name = name, .display_name = name};
  }

  Result<Diagnosis> Diagnose() {
    ExperimentSession session = MakeSession();
    TRY(session.SelectTest({MakeTest(test_index).name}));
    return DiagnoseTest(session);
  }

  Result<FixVerification> Verify(const EarlierFailures& earlier) {
    ExperimentSession session = MakeSession();
    TRY(session.SelectTest({MakeTest(test_index).name}));
    return VerifyFix(session, earlier);
  }

  Capabilities GetCapabilities() const override { return capabilities_; }
  bool was_interrupted() const override { return run_count >= interrupting_run; }
  Status Start(int64_t count) override {
    busy_thread_count = count;
    return {};
  }
  void Stop() override { busy_thread_count = 0; }
  double MeasureAvailableCpuShare() override { return available_cpu_share; }

  Result<std::vector<RunnerTest>> ListTests(Millis /*timeout*/) override {
    std::vector<RunnerTest> tests(test_count);
    for (size_t index = 0; index < test_count; ++index) tests[index] = MakeTest(index);
    return tests;
  }

  std::string FormatCommand(const RunRequest& request) const override {
    std::vector<std::string> words = request.env;
    words.push_back(Format("run -count={}", request.repeat_count));
    for (const RunnerTest& test : request.tests.value_or(std::vector<RunnerTest>()))
      words.push_back(test.name);
    return JoinText(words, " ");
  }

  Result<RunOutcome> Run(const RunRequest& request, Millis timeout) override {
    ++run_count;
    const std::vector<size_t> order = OrderTests(request);
    RunOutcome outcome{.duration = Millis(500) + other_test_duration * (std::ssize(order) - 1)};
    outcome.timed_out = outcome.duration > timeout;
    now_ += std::min(outcome.duration, timeout);
    if (outcome.timed_out) return outcome;

    ProcessResults results;
    formats::ReportFile& report = results.reports.emplace_back();
    report.repeat_kind = formats::RepeatKind::kRepetitions;
    const double process_random = GenerateUniform();
    for (size_t position = 0; position < order.size(); ++position) {
      for (uint32_t repetition = 0; repetition < request.repeat_count; ++repetition) {
        results.tests.push_back({MakeTest(order[position]), 0, report.job.executions.size()});
        Execution& execution = report.job.executions.emplace_back();
        execution.duration = attempt_duration;
        if (std::ranges::contains(skipped_indexes, order[position])) {
          execution.verdict = Verdict::kSkipped;
        } else if (order[position] == test_index &&
                   fails({order, position, request, busy_thread_count, repetition, process_random,
                          GenerateUniform()})) {
          execution.verdict = Verdict::kFailed;
          execution.failure = Failure{.message = failure_message};
        }
      }
    }
    if (has_process_error) report.job.errors.push_back({.message = "data race"});
    TRY(AddProcessResults(std::move(results), "", outcome));
    return outcome;
  }

  FailureRule fails;
  size_t test_count = 20;
  size_t test_index = 10;
  std::vector<size_t> skipped_indexes;
  std::string failure_message = "expected 1";
  bool has_process_error = false;
  bool has_stable_shuffle = true;  // A seed orders two tests alike, whichever others run.
  Millis attempt_duration{};
  Millis other_test_duration{};
  double available_cpu_share = 1;
  Millis budget = std::chrono::minutes(5);
  int64_t interrupting_run = INT64_MAX;
  int64_t run_count = 0;
  int64_t busy_thread_count = 0;

 private:
  ExperimentSession MakeSession() {
    return {*this, *this, {.budget = budget, .clock = [this] { return now_; }}};
  }

  double GenerateUniform() { return static_cast<double>(random_()) / 4294967296.0; }

  std::vector<size_t> OrderTests(const RunRequest& request) const {
    std::vector<size_t> order(request.tests ? 0 : test_count);
    std::ranges::iota(order, size_t{0});
    for (const RunnerTest& test : request.tests.value_or(std::vector<RunnerTest>()))
      order.push_back(std::stoul(test.name.substr(1)));
    if (request.order == TestOrder::kDefault) std::ranges::sort(order);
    if (request.order != TestOrder::kShuffled) return order;
    const uint64_t seed = request.shuffle_seed + (has_stable_shuffle ? 0 : order.size() << 32);
    std::ranges::sort(order, {},
                      [&](size_t index) { return ComputeHash64(std::to_string(index), seed); });
    return order;
  }

  Capabilities capabilities_;
  std::mt19937 random_;
  Instant now_;
};

}  // namespace testscope::runners
