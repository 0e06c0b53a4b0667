#include "runners/retries/retries.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "base/text.h"

namespace testscope::runners {
namespace {

using testing::ElementsAre;

// Runs tests named "0", "1" and so on, each for one second. A script has one letter for each
// execution, and its last letter repeats: P passes, F fails, S is skipped, C crashes the process,
// L fails if test 0 passed earlier in the process, and E passes but fails the process.
class ScriptedRetryExecutor final : public Executor {
 public:
  explicit ScriptedRetryExecutor(std::vector<std::string> scripts)
      : scripts_(std::move(scripts)), execution_counts_(scripts_.size()) {}

  Capabilities capabilities{.can_list = true, .can_order = true};
  bool knows_unexecuted_tests = true;
  std::vector<TestHistory> histories;
  std::vector<std::string> selections;  // Of the later runs.

  RetriedJob RunJob(const RetryPolicy& policy, bool fails_fast, Job& job) {
    RunOutcome first_run = Execute(ListTests({}).value(), fails_fast, Millis::max());
    job = {.duration = first_run.duration, .exit_code = first_run.exit_code};
    const RetryHooks hooks{[&](const JobLog&) { return histories; }, [](const std::string&) {}};
    RetriedJob retried = RetryJob(std::move(first_run), policy, hooks, *this, job);
    Job merged = formats::MergeReports(retried.reports);
    job.executions = std::move(merged.executions);
    job.errors = std::move(merged.errors);
    return retried;
  }

  Capabilities GetCapabilities() const override { return capabilities; }
  Result<RunOutcome> Run(const RunRequest& request, Millis timeout) override {
    const std::vector<RunnerTest> tests = request.tests.value_or(ListTests({}).value());
    std::vector<std::string> names;
    for (const RunnerTest& test : tests) names.push_back(test.name);
    selections.push_back(JoinText(names, " "));
    return Execute(tests, false, timeout);
  }
  Result<std::vector<RunnerTest>> ListTests(Millis /*timeout*/) override {
    std::vector<RunnerTest> tests(scripts_.size());
    for (size_t i = 0; i < tests.size(); ++i) tests[i].name = std::to_string(i);
    return tests;
  }
  std::string FormatCommand(const RunRequest& /*request*/) const override { return ""; }
  bool was_interrupted() const override { return false; }

 private:
  RunOutcome Execute(const std::vector<RunnerTest>& tests, bool fails_fast, Millis timeout) {
    RunOutcome outcome;
    ProcessResults results{.reports = {{}}, .unexecuted_tests = std::vector<RunnerTest>()};
    std::vector<Execution>& executions = results.reports.front().job.executions;
    bool has_stopped = false, has_leaked = false;
    for (const RunnerTest& test : tests) {
      if (has_stopped) {
        results.unexecuted_tests->push_back(test);
        continue;
      }
      outcome.duration += std::chrono::seconds(1);
      if (outcome.duration > timeout)
        return {.timed_out = true, .duration = timeout, .unexecuted_tests = std::nullopt};
      const size_t index = std::stoul(test.name);
      const char step =
          scripts_[index][std::min(execution_counts_[index]++, scripts_[index].size() - 1)];
      const bool fails = step == 'F' || step == 'C' || (step == 'L' && has_leaked);
      has_leaked |= index == 0 && !fails;
      if (step == 'E') results.reports.front().job.errors.push_back({.message = "exit check"});
      results.tests.push_back({.test = test, .execution_index = executions.size()});
      executions.push_back({.name = {.title = test.name},
                            .verdict = fails         ? Verdict::kFailed
                                       : step == 'S' ? Verdict::kSkipped
                                                     : Verdict::kPassed});
      if (fails) outcome.exit_code = step == 'C' ? 139 : 1;
      has_stopped = step == 'C' || (fails && fails_fast);
    }
    if (!knows_unexecuted_tests) results.unexecuted_tests.reset();
    EXPECT_TRUE(AddProcessResults(std::move(results), "", outcome));
    return outcome;
  }

  std::vector<std::string> scripts_;
  std::vector<size_t> execution_counts_;
};

constexpr RetryPolicy kAutomaticRetries{.retries = {.is_automatic = true}};

// Returns the attempts of each test of `job`, such as "P FP FFF".
std::string FormatRetriedAttempts(const Job& job) {
  std::string text;
  for (const Execution& execution : job.executions) {
    if (execution.attempt == 1 && !text.empty()) text += ' ';
    text += std::string_view("SP?F")[static_cast<size_t>(execution.verdict)];
  }
  return text;
}

TEST(AutomaticRetryCount, MakesAFalseRedRarerThanOneInAThousand) {
  EXPECT_EQ(ComputeAutomaticRetryCount(std::nullopt), 2);
  EXPECT_EQ(ComputeAutomaticRetryCount(0.01), 2);
  EXPECT_EQ(ComputeAutomaticRetryCount(0.2), 5);
  EXPECT_EQ(ComputeAutomaticRetryCount(0.4), 8);
  EXPECT_EQ(ComputeAutomaticRetryCount(1), 10);
}

TEST(RetryJob, ExcludesTheCheckForLeakedStateFromTheJob) {
  ScriptedRetryExecutor executor({"P", "FP", "P"});
  Job job;
  EXPECT_TRUE(executor.RunJob(kAutomaticRetries, false, job).is_proven_green);
  EXPECT_THAT(executor.selections, ElementsAre("1", "0 1 2"));
  EXPECT_EQ(FormatRetriedAttempts(job), "P FP P");
  EXPECT_EQ(job.duration, std::chrono::seconds(4));
  EXPECT_EQ(job.exit_code, 0);
}

TEST(RetryJob, KeepsAFailureWhoseCheckTimedOut) {
  ScriptedRetryExecutor executor({"P", "P", "L"});
  Job job;
  RetryPolicy policy = kAutomaticRetries;
  policy.timeout = std::chrono::seconds(2);
  EXPECT_FALSE(executor.RunJob(policy, false, job).is_proven_green);
  EXPECT_EQ(FormatRetriedAttempts(job), "P P F");
}

TEST(RetryJob, RepeatsTheCheckOnlyForATestWithOtherFlakes) {
  for (const bool has_flaked : {false, true}) {
    ScriptedRetryExecutor executor({"P", "FPFP"});
    if (has_flaked) executor.histories = {{}, {.flake_rate = 0.3}};
    Job job;
    EXPECT_EQ(executor.RunJob(kAutomaticRetries, false, job).is_proven_green, has_flaked);
    EXPECT_EQ(FormatRetriedAttempts(job), has_flaked ? "P FP" : "P FPF");
  }
}

TEST(RetryJob, RunsLateTestsAfterTheEarlierOnes) {
  for (const bool fails_fast : {false, true}) {
    ScriptedRetryExecutor executor({"P", fails_fast ? "FP" : "CP", "L"});
    Job job;
    EXPECT_FALSE(executor.RunJob(kAutomaticRetries, fails_fast, job).is_proven_green);
    EXPECT_THAT(executor.selections, ElementsAre("0 1 2", "1 2", "0 1 2"));
    EXPECT_EQ(FormatRetriedAttempts(job), "P FP FPF");
  }
}

TEST(RetryJob, NeedsNoCheckIfAllTestsPassWithTheLateOnes) {
  ScriptedRetryExecutor executor({"P", "FP", "P"});
  Job job;
  EXPECT_TRUE(executor.RunJob(kAutomaticRetries, true, job).is_proven_green);
  EXPECT_THAT(executor.selections, ElementsAre("0 1 2", "1"));
}

TEST(RetryJob, RunsOnlyTheUncheckedPairsAfterATestWithEarlierFlakesFailed) {
  for (const bool has_flaked : {false, true}) {
    ScriptedRetryExecutor executor({"P", "PFP", "FP", "P"});
    if (has_flaked) executor.histories = {{}, {.flake_rate = 0.3}};
    Job job;
    EXPECT_TRUE(executor.RunJob(kAutomaticRetries, false, job).is_proven_green);
    EXPECT_THAT(executor.selections, ElementsAre("2", "0 1 2 3", has_flaked ? "1 2" : "0 1 2 3"));
    EXPECT_EQ(FormatRetriedAttempts(job), "P P FP P");
  }
}

TEST(RetryJob, ChecksAfterSkippedTests) {
  ScriptedRetryExecutor executor({"S", "L"});
  Job job;
  EXPECT_FALSE(executor.RunJob(kAutomaticRetries, false, job).is_proven_green);
  EXPECT_EQ(FormatRetriedAttempts(job), "S FPF");
}

TEST(RetryJob, RecordsASkippedTestThatFailsInTheCheckEvenIfItIsSkippedAgain) {
  ScriptedRetryExecutor executor({"FP", "SFS"});
  Job job;
  EXPECT_FALSE(executor.RunJob(kAutomaticRetries, false, job).is_proven_green);
  EXPECT_EQ(FormatRetriedAttempts(job), "FP SF");
}

TEST(RetryJob, RecordsAFirstFailureInACheckThatTimesOut) {
  ScriptedRetryExecutor executor({"FP", "L"});
  RetryPolicy policy = kAutomaticRetries;
  policy.timeout = std::chrono::seconds(4);
  Job job;
  EXPECT_FALSE(executor.RunJob(policy, false, job).is_proven_green);
  EXPECT_EQ(FormatRetriedAttempts(job), "FP PF");
}

TEST(RetryJob, ChecksAKnownFlakeUnlessItIsTrusted) {
  for (const bool is_trusted : {false, true}) {
    ScriptedRetryExecutor executor({"P", "L"});
    executor.histories = {{}, {.is_known_flake = true, .flake_rate = 0.2}};
    RetryPolicy policy = kAutomaticRetries;
    policy.trusts_known_flakes = is_trusted;
    Job job;
    EXPECT_EQ(executor.RunJob(policy, false, job).is_proven_green, is_trusted);
    EXPECT_EQ(FormatRetriedAttempts(job), is_trusted ? "P FP" : "P FPFFFFF");
  }
}

TEST(RetryJob, LogsImprobableFailuresOfACheckThatTimesOut) {
  for (const double flake_rate : {0.2, 0.5}) {
    ScriptedRetryExecutor executor({"P", "L"});
    executor.histories = {{}, {.flake_rate = flake_rate}};
    RetryPolicy policy = kAutomaticRetries;
    policy.timeout = std::chrono::seconds(8);
    Job job;
    EXPECT_FALSE(executor.RunJob(policy, false, job).is_proven_green);
    EXPECT_EQ(FormatRetriedAttempts(job), flake_rate < 0.5 ? "P FPFFF" : "P F");
  }
}

TEST(RetryJob, NeedsNoPassOfAFrequentKnownFlakeInTheCheck) {
  const TestHistory frequent_flake{.is_known_flake = true, .flake_rate = 0.26};
  Job job;
  ScriptedRetryExecutor executor({"P", "FP"});
  executor.histories = {{}, frequent_flake};
  EXPECT_TRUE(executor.RunJob(kAutomaticRetries, false, job).is_proven_green);
  EXPECT_THAT(executor.selections, ElementsAre("1"));

  ScriptedRetryExecutor checking_executor({"FP", "PF"});
  checking_executor.histories = {{}, frequent_flake};
  EXPECT_TRUE(checking_executor.RunJob(kAutomaticRetries, false, job).is_proven_green);
  EXPECT_THAT(checking_executor.selections, ElementsAre("0", "0 1"));
}

TEST(RetryJob, KeepsAnErrorOfTheCheck) {
  ScriptedRetryExecutor executor({"FP", "PE"});
  Job job;
  EXPECT_FALSE(executor.RunJob(kAutomaticRetries, false, job).is_proven_green);
  EXPECT_EQ(job.errors.size(), 1);
}

TEST(RetryJob, ReportsLateTestsThatCannotBeChecked) {
  ScriptedRetryExecutor executor({"PFP", "FP", "L"});
  RetryPolicy policy = kAutomaticRetries;
  policy.timeout = Millis(4500);
  Job job;
  EXPECT_FALSE(executor.RunJob(policy, true, job).is_proven_green);
  EXPECT_EQ(job.errors.size(), 1);
}

// Test 0 is the polluter. It and the other tests flake or crash in random executions.
TEST(RetryJob, NeverPassesALeakHoweverFlakesInterruptIt) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<std::string> scripts(2 + random() % 4);
    for (std::string& script : scripts) {
      for (int i = 0; i < 6; ++i) script += "PPPPFC"[random() % 6];
      script += 'P';
    }
    const bool has_leak = trial % 2 == 0;
    if (has_leak) std::ranges::replace(scripts[1 + random() % (scripts.size() - 1)], 'P', 'L');
    ScriptedRetryExecutor executor(scripts);
    executor.knows_unexecuted_tests = random() % 2 == 0;
    executor.histories.assign(scripts.size(), {.flake_rate = 0.5});
    Job job;
    const bool is_green =
        executor.RunJob(kAutomaticRetries, random() % 2 == 0, job).is_proven_green;
    ASSERT_EQ(is_green, !has_leak)
        << JoinText(scripts, " ") << " gave " << FormatRetriedAttempts(job) << " in "
        << JoinText(executor.selections, ", ");
  }
}

TEST(RetryJob, DoesNotCountASkippedRetryAsAPass) {
  ScriptedRetryExecutor executor({"FS"});
  Job job;
  EXPECT_FALSE(executor.RunJob(kAutomaticRetries, false, job).is_proven_green);
  EXPECT_EQ(FormatRetriedAttempts(job), "F");
}

TEST(RetryJob, FindsUnexecutedTestsWithoutAListing) {
  ScriptedRetryExecutor executor({"P", "FP", "P"});
  executor.capabilities.can_list = executor.knows_unexecuted_tests = false;
  Job job;
  EXPECT_TRUE(executor.RunJob(kAutomaticRetries, true, job).is_proven_green);
  EXPECT_EQ(executor.selections.front(), "0 1 2");
  EXPECT_EQ(FormatRetriedAttempts(job), "P FP P");
}

TEST(RetryJob, StopsAfterTheSampleOfAMassFailure) {
  ScriptedRetryExecutor executor(std::vector<std::string>(100, "F"));
  Job job;
  executor.RunJob(kAutomaticRetries, false, job);
  EXPECT_EQ(job.executions.size(), 120);

  ScriptedRetryExecutor transient_executor(std::vector<std::string>(100, "FP"));
  EXPECT_TRUE(transient_executor.RunJob(kAutomaticRetries, false, job).is_proven_green);
}

TEST(RetryJob, RepeatsOnlyNewTestsAndRecordsOneFailure) {
  ScriptedRetryExecutor executor({"PF", "PPFP", "P"});
  executor.histories = {{}, {.is_added = true}, {.is_added = true}};
  Job job;
  const RetriedJob retried = executor.RunJob({.new_test_repeats = {.count = 3}}, false, job);
  EXPECT_THAT(executor.selections, ElementsAre("1 2", "1 2", "2"));
  EXPECT_EQ(FormatRetriedAttempts(job), "P FP P");
  EXPECT_EQ(retried.new_flaky_tests.size(), 1);
  EXPECT_FALSE(retried.is_proven_green);
  EXPECT_EQ(job.duration, std::chrono::seconds(3));
}

TEST(RetryJob, IsGreenOnlyIfEveryTestRanAndNoneIsBroken) {
  const std::vector<std::string> choices = {"P", "P", "P", "P", "S", "FP", "FFP", "CP", "F", "C"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int green_count = 0;
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<std::string> scripts(1 + random() % 6);
    for (std::string& script : scripts) script = choices[random() % choices.size()];
    ScriptedRetryExecutor executor(scripts);
    executor.knows_unexecuted_tests = random() % 2 == 0;
    RetryPolicy policy = kAutomaticRetries;
    if (random() % 3 == 0) policy.timeout = Millis(500 + random() % 6 * 1000);
    Job job;
    const bool is_green = executor.RunJob(policy, random() % 2 == 0, job).is_proven_green;
    SCOPED_TRACE(JoinText(scripts, " ") + " gave " + FormatRetriedAttempts(job));
    const bool is_broken =
        std::ranges::contains(scripts, "F") || std::ranges::contains(scripts, "C");
    EXPECT_EQ(is_green, job.exit_code == 0);
    if (is_broken || !policy.timeout) {
      EXPECT_EQ(is_green, !is_broken);
    }
    if (is_green) {
      EXPECT_EQ(std::ranges::count(job.executions, 1U, &Execution::attempt), std::ssize(scripts));
    }
    green_count += is_green ? 1 : 0;
  }
  EXPECT_GT(green_count, 100);
}

}  // namespace
}  // namespace testscope::runners
