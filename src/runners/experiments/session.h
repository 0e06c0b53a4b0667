#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "runners/execution/executor.h"
#include "runners/experiments/condition.h"
#include "runners/experiments/cpu_load.h"
#include "runners/experiments/statistics.h"
#include "runners/experiments/test_query.h"

namespace testscope::runners {

// What one invocation of the runner showed about the test. A skipped execution is no attempt.
struct Trial {
  FailureCounts counts;
  int64_t repeat_count = 1;  // As requested.
  bool first_attempt_failed = false;
  int64_t outcome_change_count = 0;  // Between consecutive attempts.
  std::optional<Failure> failure;
  // Why the test has no attempt, or why the process failed apart from its tests. Usually empty.
  std::string problem;
  bool timed_out = false;
  Millis duration{};       // Of the whole invocation.
  Millis test_duration{};  // Of all attempts.
  // The other tests that were executed, in order, and how many of them preceded the test.
  std::vector<RunnerTest> other_tests;
  size_t predecessor_count = 0;
  std::vector<RunnerTest> same_worker_predecessors;

  std::span<const RunnerTest> predecessors() const {
    return std::span(other_tests).first(predecessor_count);
  }
};

struct ConditionTrials {
  RunCondition condition;
  std::deque<Trial> trials;
};

struct SessionOptions {
  Millis budget = std::chrono::minutes(2);
  Clock clock = Now;
  // It is called before each invocation with a description of its condition.
  std::function<void(std::string_view)> report_progress;
  // The user's environment fixes the hash seed, so that it is the same in every process.
  bool has_fixed_hash_seed = false;
};

// Runs one test under varying conditions within a time budget, and keeps the outcomes. Once the
// budget has ended or a signal has arrived, every function that would start the runner fails.
class ExperimentSession {
 public:
  // `executor` and `cpu_load` must outlive this object.
  ExperimentSession(Executor& executor, CpuLoad& cpu_load, SessionOptions options);

  // Finds the one test that `query` names, which all other functions need. It may run the suite.
  Status SelectTest(const TestQuery& query);
  const RunnerTest& test() const { return *test_; }
  std::string GetTestName() const { return GetUniqueTestName(*test_, known_tests_); }
  // The tests from the listing and from SelectTest's runs, which may not be all.
  const std::vector<RunnerTest>& known_tests() const { return known_tests_; }

  // Returns the test alone, with one worker and a hash seed that is the same in every process.
  RunCondition GetBaseline() const;

  // Starts the runner. The result stays valid as long as this object. A process that exceeds
  // `timeout` has a trial without attempts.
  Result<const Trial*> Run(const RunCondition& condition, int64_t repeat_count = 1,
                           Millis timeout = Millis::max());

  // Returns whether other programs leave the runner most of a CPU at present.
  bool IsCpuAvailable() const { return cpu_load_.MeasureAvailableCpuShare() >= 0.75; }

  const std::deque<ConditionTrials>& history() const { return history_; }
  const std::deque<Trial>& GetTrials(const RunCondition& condition) const;
  // Returns the attempts under `condition`. If repeats are dependent, a process counts only once.
  FailureCounts CountAttempts(const RunCondition& condition) const;
  // Returns whether an attempt's outcome has been seen to depend on its process, or on the earlier
  // attempts in it.
  bool has_dependent_repeats() const { return has_dependent_repeats_; }

  const Executor& executor() const { return executor_; }
  const Capabilities& capabilities() const { return capabilities_; }
  Millis budget() const { return options_.budget; }
  bool has_exhausted_budget() const { return has_exhausted_budget_; }
  int64_t invocation_count() const { return invocation_count_; }

 private:
  // Returns the remaining budget and counts an invocation.
  Result<Millis> BeginInvocation(std::string_view description);
  Result<RunOutcome> Invoke(const RunCondition& condition, int64_t repeat_count, Millis timeout);
  // Runs `condition` to learn its tests, and returns those that match `query`.
  Result<std::vector<RunnerTest>> DiscoverTests(const RunCondition& condition,
                                                const TestQuery& query);
  const Trial& AddTrial(const RunCondition& condition, Trial trial);
  std::unexpected<Error> ExhaustBudget();

  Executor& executor_;
  CpuLoad& cpu_load_;
  SessionOptions options_;
  Capabilities capabilities_;
  Instant deadline_;
  std::optional<RunnerTest> test_;
  std::vector<RunnerTest> known_tests_;
  std::deque<ConditionTrials> history_;
  const std::deque<Trial> no_trials_;
  int64_t invocation_count_ = 0;
  bool has_dependent_repeats_ = false;
  bool has_exhausted_budget_ = false;
};

}  // namespace testscope::runners
