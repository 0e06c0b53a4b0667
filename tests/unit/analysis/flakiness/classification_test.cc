#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/flakiness/flaky_list.h"
#include "core/table_history.h"

namespace testscope::analysis {
namespace {

using testing::ElementsAre;

// Classifies one test with the given `verdicts`, in hourly runs that have no branch or commit.
FlakyList ClassifySequence(std::string_view verdicts) {
  TableHistory history;
  double days_ago = 1;
  for (const char verdict : verdicts) history.AddRun({days_ago -= 1. / 24, {verdict}, "", ""});
  return history.AnalyzeRuns().flaky;
}

FlakyList ClassifyRows(std::initializer_list<RunRow> rows) {
  return TableHistory(rows).AnalyzeRuns().flaky;
}

TEST(Flakiness, ClassifiesVerdictSequencesInOneLane) {
  struct Case {
    std::string_view verdicts;
    bool flaky;
    int64_t streak_length;
  };
  for (const auto& [verdicts, flaky, streak_length] :
       {Case{"PFP", false, 0},   {"PFPF", false, 0},     {"PPF", false, 0},
        {"FFF", false, 3},       {"PSP", false, 0},      {"PSFSP", false, 0},
        {"PFPFS", false, 0},     {"PFPPPPPP", false, 0}, {"PFPFF", false, 0},
        {"PFPFFF", false, 3},    {"R", true, 0},         {"F", false, 0},
        {"FSF", false, 0},       {"FSFSF", false, 3},    {"FPFPP", false, 0},
        {"FPFPFP", true, 0},     {"FPFPF", false, 0},    {"FFPFFPFFP", true, 0},
        {"FPFFFPFP", false, 0},  {"RFFF", false, 3},     {"RFFFP", true, 0},
        {"FPFPFPFFFF", false, 4}}) {
    SCOPED_TRACE(verdicts);
    const FlakyList list = ClassifySequence(verdicts);
    EXPECT_EQ(list.items.size(), flaky ? 1 : 0);
    EXPECT_EQ(list.broken.empty() ? 0 : list.broken[0].failing_runs, streak_length);
  }
}

TEST(Flakiness, CountsFlipsAndRecordsVerdictHistory) {
  const FlakyTest item = ClassifySequence("PFSRPPPPPS").items.at(0);
  EXPECT_EQ(item.passed, 7);
  EXPECT_EQ(item.failed, 1);
  EXPECT_EQ(item.flips, 2);
  EXPECT_NEAR(item.flip_rate, 0.286, 0.0005);
  ASSERT_EQ(item.history.size(), 10);
  EXPECT_EQ(item.history[3].verdict, Verdict::kFlaky);
  EXPECT_EQ(item.history.back().verdict, Verdict::kSkipped);
  EXPECT_EQ(item.message_run, RunId{4});
  EXPECT_EQ(ClassifySequence("R").items.at(0).flip_rate, 0);
}

TEST(Flakiness, IgnoresStreaksOnFeatureBranch) {
  TableHistory history{{6.9, "P"}};
  for (int hour = 0; hour < 8; ++hour)
    history.AddRun({6 - hour / 24., hour % 2 ? "P" : "F", {}, "topic"});
  EXPECT_TRUE(history.AnalyzeRuns().flaky.items.empty());
}

TEST(Flakiness, DoesNotClassifyByFlipsAlone) {
  struct Case {
    std::string_view verdicts, variants;
  };
  for (const auto& [verdicts, variants] : {Case{"PFPP", "mtmt"},
                                           {"PFFP", "xxyy"},
                                           {"PFPPP", "xxxyy"},
                                           {"PFPF", "cfcf"},
                                           {"PFPFPF", "cfcfff"}}) {
    TableHistory branch_history, browser_history;
    for (size_t run = 0; run < verdicts.size(); ++run) {
      const std::string verdict{verdicts[run]}, variant{variants[run]};
      branch_history.AddRun({6. - run, verdict, "", variant});
      browser_history.AddRun({6. - run, verdict, "", "main", "", "browser=" + variant});
    }
    EXPECT_TRUE(branch_history.AnalyzeRuns().flaky.items.empty()) << verdicts;
    EXPECT_TRUE(browser_history.AnalyzeRuns().flaky.items.empty()) << verdicts;
  }
  EXPECT_TRUE(ClassifyRows({{4, "P F P"}, {3, "F P P"}, {2, "P F F"}, {1, "F F P"}}).items.empty());
}

TEST(Flakiness, PassOnOtherBranchDoesNotEndStreak) {
  const FlakyList list = ClassifyRows({{4, "F"}, {3, "F"}, {2, "P", {}, "topic"}, {1, "F"}});
  EXPECT_EQ(list.broken.at(0).failing_runs, 3);
}

TEST(Flakiness, CountsMixedCommitOnlyWithinLane) {
  EXPECT_EQ(ClassifyRows({{2, "P", "a"}, {1, "F", "a", "topic"}}).items.size(), 1);
  EXPECT_TRUE(ClassifyRows({{2, "P", ""}, {1, "F", ""}}).items.empty());
  EXPECT_TRUE(
      ClassifyRows({{2, "P", "a", "main", "", "os=linux"}, {1, "F", "a", "main", "", "os=windows"}})
          .items.empty());
}

TEST(Flakiness, DoesNotSumShortStreaksAcrossLanes) {
  TableHistory history;
  double days_ago = 6;
  for (const char* verdict : {"F", "P", "F", "P"}) {
    for (const char* browser : {"browser=chrome", "browser=firefox"}) {
      history.AddRun({days_ago -= 0.5, verdict, {}, "main", "", browser});
    }
  }
  EXPECT_TRUE(history.AnalyzeRuns().flaky.items.empty());
}

TEST(Flakiness, DescribesEachKindOfEvidence) {
  const FlakyList list = ClassifyRows(
      {{6, "R", "a"}, {5, "F", "a"}, {4, "R", "b"}, {3, "F", "b"}, {2, "P"}, {1, "F"}, {0, "P"}});
  EXPECT_THAT(DescribeEvidence(list.items.at(0).evidence),
              ElementsAre("passed on a retry in 2 runs", "both passed and failed on 2 commits",
                          "failed briefly on the default branch 3 times"));
}

TEST(Flakiness, IgnoresOutageRuns) {
  const Report report =
      TableHistory{{6, "F*17 P*3", "a"}, {5, "P*20", "a"}, {4, "F*20"}, {3, "F*20"}, {2, "F*20"}}
          .AnalyzeRuns();
  EXPECT_TRUE(report.flaky.items.empty());
  EXPECT_TRUE(report.flaky.broken.empty());
  EXPECT_EQ(report.delivery.open_failures, 0);
  EXPECT_EQ(report.signal.red_runs, 4);
  EXPECT_EQ(ClassifyRows({{6, "F*16 P*4", "a"}, {5, "P*20", "a"}}).items.size(), 16);
}

TEST(Flakiness, DoesNotListDeletedTestAsBroken) {
  EXPECT_TRUE(ClassifyRows({{4, "F P"}, {3, "F P"}, {2, "F P"}, {1, "- P"}}).broken.empty());
}

TEST(Flakiness, UsesBothPeriodsAndReportsNewlyFlakyOnce) {
  const Report report =
      TableHistory{{15, "R P P P"}, {12, "P R F P"}, {11, "P P P P"}, {10, "P P F P"},
                   {9, "P P P P"},  {3, "P R F R"},  {2, "P P P P"}}
          .AnalyzeRuns();
  EXPECT_THAT(GetTestNames(report.flaky.items), ElementsAre("gamma", "beta", "delta"));
  EXPECT_THAT(GetTestNames(report.newly_flaky), ElementsAre("gamma", "delta"));
}

TEST(FlakyTestCost, IsDividedAmongFailedTestsOfRun) {
  const Signal signal =
      TableHistory{{10, "R R"},
                   {.days_ago = 5, .verdicts = "F F", .branch = "topic"},
                   {.days_ago = 4, .verdicts = "F", .wall_seconds = 30},
                   {.days_ago = 3, .verdicts = "F", .wall_seconds = 30},
                   {.days_ago = 2, .verdicts = "F", .branch = "", .wall_seconds = 12}}
          .AnalyzeRuns()
          .signal;
  ASSERT_THAT(GetTestNames(signal.costly_tests), ElementsAre("alpha", "beta"));
  EXPECT_EQ(signal.costly_tests[0].cost.red_runs, 4);
  EXPECT_EQ(signal.costly_tests[0].cost.total_ms(), 102'000);
  EXPECT_THAT(signal.costly_tests[0].cost.branches, ElementsAre("main", "topic"));
  EXPECT_EQ(signal.costly_tests[1].cost.total_ms(), 30'000);
}

TEST(FlakyTestCost, ExcludesRunsNotFailedByFlakiness) {
  TableHistory history{{6, "R@1500 P"},
                       {5, "R@1500 P"},
                       {.days_ago = 4, .verdicts = "F P", .status = RunStatus::kPassed},
                       {3, "F F", {}, "topic"},
                       {2, "F:disk_full P"}};
  history.AddMark("disk full", Cause::kEnvironment);
  const FlakyCost cost = history.AnalyzeRuns().flaky.items.at(0).cost;
  EXPECT_EQ(cost.total_ms(), 3000);
  EXPECT_EQ(cost.retries, 2);
}

TEST(FlakyTestCost, AttributesMarkedRunOnlyToFlakyTests) {
  TableHistory history{{10, "R P"}, {2, "F F:raced"}};
  history.AddMark("raced", Cause::kFlaky);
  EXPECT_EQ(history.AnalyzeRuns().signal.flaky_minutes, 0.5);
}

TEST(FlakyTestCost, DeterminesFlakyListOrder) {
  const FlakyList list =
      TableHistory{{9, "F P"}, {8, "P P"},
                   {7, "F P"}, {6, "P P"},
                   {5, "F P"}, {.days_ago = 4, .verdicts = "P F", .status = RunStatus::kPassed},
                   {3, "F P"}, {2, "P R@2000"}}
          .AnalyzeRuns(MakeLast30DaysQuery(kNow))
          .flaky;
  ASSERT_THAT(GetTestNames(list.items), ElementsAre("alpha", "beta"));
  EXPECT_EQ(list.items[0].cost.red_runs, 4);
  EXPECT_EQ(list.items[0].cost.minutes(), 4);
  EXPECT_EQ(list.items[1].cost.red_runs, 0);
  EXPECT_NEAR(list.items[1].flip_rate, 0.286, 0.0005);
}

}  // namespace
}  // namespace testscope::analysis
