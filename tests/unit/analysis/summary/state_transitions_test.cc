#include "analysis/summary/state_transitions.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "analysis/summary/default_branch_status.h"
#include "core/table_history.h"

namespace testscope::analysis {
namespace {

class StateTransitionsTest : public testing::Test {
 protected:
  // Returns the transitions since the last call: "red", "green", "other", or the name of each test
  // that broke in a red lane.
  std::string DetectTransitions() {
    DigestCache cache(0);
    const Context context = MakeContext(history_, MakeLast30DaysQuery(kNow), {}, cache).value();
    TransitionResult result = FindStateTransitions(context, conditions_);
    conditions_ = std::move(result.conditions);
    std::string text;
    for (const StateTransition& transition : result.transitions) {
      if (transition.kind != StateTransition::Kind::kFailing) {
        text += transition.kind == StateTransition::Kind::kRecovered ? "green" : "other";
      } else if (transition.tests.empty()) {
        text += "red";
      } else {
        for (const TestId test : transition.tests) text += context.GetTestRef(test).name();
      }
    }
    return text;
  }

  std::string AddAndDetect(const RunRow& row) {
    history_.AddRun(row);
    return DetectTransitions();
  }

  TableHistory history_;
  Conditions conditions_;
};

TEST_F(StateTransitionsTest, IgnoresRunsThatDoNotShowTheStateOfTheBranch) {
  history_.AddRun({5, "P", "old"}).source.ci_run_id = "1";
  history_.AddRun({4, "F", "new"}).source.ci_run_id = "2";
  EXPECT_EQ(DetectTransitions(), "red");
  Source& rerun = history_.AddRun({3, "P", "old"}).source;
  rerun.ci_run_id = "1";
  rerun.attempt = 2;
  EXPECT_EQ(DetectTransitions(), "");
  history_.AddRun({2, "S"});
  EXPECT_EQ(DetectTransitions(), "");
  history_.AddRun({1, "P"});
  EXPECT_EQ(DetectTransitions(), "green");
}

TEST_F(StateTransitionsTest, ReportsEachFurtherTestThatBreaksOnce) {
  EXPECT_EQ(AddAndDetect({9, "F P P"}), "red");
  EXPECT_EQ(AddAndDetect({8, "F P P"}), "");
  EXPECT_EQ(AddAndDetect({7, "F F P"}), "beta");
  EXPECT_EQ(AddAndDetect({.days_ago = 6, .verdicts = "F - -", .suite_scope = SuiteScope::kPartial}),
            "");
  EXPECT_EQ(AddAndDetect({5, "F F P"}), "");
  EXPECT_EQ(AddAndDetect({4, "P P F"}), "gamma");
  EXPECT_EQ(AddAndDetect({3, "P P P"}), "green");
}

TEST_F(StateTransitionsTest, FlakyTestThatFailsInRedLaneIsNotReported) {
  EXPECT_EQ(AddAndDetect({9, "F R"}), "redother");
  EXPECT_EQ(AddAndDetect({8, "F F"}), "");
}

TEST_F(StateTransitionsTest, ConditionsWithoutFailingTestsReportNothing) {
  AddAndDetect({9, "F"});
  std::erase_if(conditions_, [](const std::string& key) { return !key.starts_with("red "); });
  EXPECT_EQ(AddAndDetect({8, "F"}), "");
}

TEST_F(StateTransitionsTest, UnfinishedRunIsReportedOnlyWithFailedTest) {
  AddAndDetect({9, "P P"});
  history_.AddRun({8, "F -"}).failed_unfinished = true;
  EXPECT_EQ(DetectTransitions(), "red");
  EXPECT_EQ(AddAndDetect({.days_ago = 7, .verdicts = "P -", .status = RunStatus::kUnfinished}), "");
}

TEST_F(StateTransitionsTest, ChangingDefaultBranchReportsNothing) {
  history_.AddRun({.days_ago = 9, .verdicts = "F", .branch = "develop"});
  EXPECT_EQ(AddAndDetect({8, "P"}), "");
  history_.default_branch = "develop";
  EXPECT_EQ(DetectTransitions(), "");
  history_.default_branch = "main";
  EXPECT_EQ(DetectTransitions(), "");
  EXPECT_EQ(AddAndDetect({7, "F"}), "red");
}

TEST_F(StateTransitionsTest, FailedRunThatChangesInferredDefaultBranchIsReported) {
  AddAndDetect({.days_ago = 9, .verdicts = "P", .branch = "setup"});
  EXPECT_EQ(AddAndDetect({8, "F"}), "red");
}

class StagedLaneTest : public StateTransitionsTest {
 protected:
  // Adds a run an hour after the previous one. `stages` has a letter for each stage.
  testscope::Run& AddRun(const std::string& verdicts, std::string_view stages) {
    RunRow row{.days_ago = days_ago_ -= 1.0 / 24, .verdicts = verdicts};
    for (const char stage : stages) row.stages.push_back({std::string(1, stage)});
    testscope::Run& run = history_.AddRun(row);
    run.source.ci_run_id = std::to_string(ToUnderlying(run.id));
    run.source.attempt = 1;
    return run;
  }

  void AddCrashedRun(const std::string& verdicts, std::string_view stages) {
    testscope::Run& run = AddRun(verdicts, stages);
    run.status = RunStatus::kFailed;
    run.crashed = true;
  }

  void AddRerun(const testscope::Run& original, const std::string& verdicts,
                std::string_view stages) {
    testscope::Run& rerun = AddRun(verdicts, stages);
    rerun.source = original.source;
    ++rerun.source.attempt;
    rerun.partial_rerun = rerun.stages.size() < 2;
  }

  // Also checks that the alerts, the badge and the report agree.
  bool IsRed() {
    DetectTransitions();
    DigestCache cache(0);
    const Context context = MakeContext(history_, MakeLast30DaysQuery(kNow), {}, cache).value();
    const bool is_red = GetDefaultBranchStatus(context).is_failing.value();
    EXPECT_EQ(conditions_.lower_bound("red ") != conditions_.lower_bound("red!"), is_red);
    EXPECT_EQ(!history_.AnalyzeRuns().open_failing_intervals.empty(), is_red);
    return is_red;
  }

 private:
  double days_ago_ = 5;
};

TEST_F(StagedLaneTest, StaysRedUntilTheFailedStagePasses) {
  AddRun("P F", "eu");
  const testscope::Run& unit_failure = AddRun("F -", "u");
  AddRerun(unit_failure, "P -", "u");
  EXPECT_TRUE(IsRed());
  AddRun("P -", "u");
  EXPECT_TRUE(IsRed());
  AddRun("P - P", "eu").suite_scope = SuiteScope::kPartial;
  EXPECT_TRUE(IsRed());
  EXPECT_EQ(history_.AnalyzeRuns().still_failing.size(), 1);
  AddRun("P P", "eu");
  EXPECT_FALSE(IsRed());
}

TEST_F(StagedLaneTest, StaysRedUntilTheCrashedStagePassesOrIsRemoved) {
  AddCrashedRun("P -", "eu");
  AddRun("F -", "u");
  for (int hour = 0; hour < 6; ++hour) {
    AddRun("P -", "u");
    EXPECT_TRUE(IsRed()) << hour;
  }
  AddRun("P -", "u");
  AddRun("P -", "u");
  EXPECT_FALSE(IsRed());
}

TEST_F(StagedLaneTest, PartialRerunHasTheStagesOfItsEarlierAttempt) {
  const testscope::Run& failure = AddRun("P F", "eu");
  AddRerun(failure, "- P", "e");
  EXPECT_FALSE(IsRed());
  AddCrashedRun("P -", "eu");
  testscope::Run& cancelled = AddRun("P P", "eu");
  cancelled.status = RunStatus::kCancelled;
  EXPECT_TRUE(IsRed());
  AddRerun(cancelled, "P -", "u");
  EXPECT_FALSE(IsRed());
}

TEST_F(StagedLaneTest, RerunThatSkipsAllTestsAgainDoesNotRecover) {
  AddRun("P F", "eu");
  AddRerun(AddRun("S S", "eu"), "S S", "eu");
  EXPECT_TRUE(IsRed());
}

TEST_F(StagedLaneTest, OutageLastsUntilItsTestsRunAgain) {
  AddRun("P F*30", "eu");
  for (int hour = 0; hour < 8; ++hour) AddRun("P", "eu").suite_scope = SuiteScope::kPartial;
  EXPECT_TRUE(IsRed());
  AddRun("- P*15", "eu").suite_scope = SuiteScope::kPartial;
  EXPECT_TRUE(IsRed());
  AddRun("-*16 P*15", "eu").suite_scope = SuiteScope::kPartial;
  EXPECT_FALSE(IsRed());
}

TEST_F(StagedLaneTest, IncompleteRunDoesNotReplaceCrash) {
  AddCrashedRun("P -", "eu");
  AddRun("F -", "eu").failed_unfinished = true;
  AddRun("P -", "u");
  AddRun("P -", "u");
  EXPECT_TRUE(IsRed());
}

TEST_F(StagedLaneTest, SiblingJobDoesNotClearCrashWithoutEnvironment) {
  const auto add_browser_run = [&](const std::string& ci_run_id) {
    testscope::Run& run = AddRun("P", "e");
    run.environment = "browser=b";
    run.source.ci_run_id = ci_run_id;
  };
  add_browser_run("1");
  AddCrashedRun("-", "e");
  add_browser_run("2");
  EXPECT_TRUE(IsRed());
  add_browser_run("4");
  EXPECT_FALSE(IsRed());
}

TEST_F(StagedLaneTest, RerunOfOlderCommitDoesNotCloseFailure) {
  const testscope::Run& older = AddRun("P P", "eu");
  AddRun("P F", "eu");
  AddRerun(older, "P P", "eu");
  AddRun("P -", "eu").suite_scope = SuiteScope::kPartial;
  EXPECT_TRUE(IsRed());
  EXPECT_EQ(history_.AnalyzeRuns().kpis.failing_tests, 1);
}

TEST_F(StagedLaneTest, OwnerRecoversOnlyIfItsTestPassesOrIsRemoved) {
  history_.annotations.codeowners = "* @shop";
  const auto count_owner_recoveries = [&] {
    DigestCache cache(0);
    const Context context =
        MakeContext(history_, MakeLast30DaysQuery(kNow), history_.annotations, cache).value();
    TransitionResult result = FindStateTransitions(context, conditions_, {"@shop"});
    conditions_ = std::move(result.conditions);
    return std::ranges::count_if(result.transitions, [](const StateTransition& transition) {
      return !transition.owner.empty() && transition.kind == StateTransition::Kind::kRecovered;
    });
  };
  AddRun("P F", "eu");
  EXPECT_EQ(count_owner_recoveries(), 0);
  AddCrashedRun("P -", "eu");
  EXPECT_EQ(count_owner_recoveries(), 0);
  AddRun("P -", "u").status = RunStatus::kFailed;
  EXPECT_EQ(count_owner_recoveries(), 0);
  AddRun("P -", "eu").status = RunStatus::kFailed;
  EXPECT_EQ(count_owner_recoveries(), 1);
}

}  // namespace
}  // namespace testscope::analysis
