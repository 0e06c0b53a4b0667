#include "analysis/summary/overview.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/table_history.h"

namespace testscope::analysis {
namespace {

Overview BuildTestOverview(const TableHistory& history, Instant until = kNow) {
  DigestCache cache(0);
  return BuildOverview(history, MakeContext(history, MakeLast30DaysQuery(until), {}, cache).value(),
                       until);
}

TEST(Overview, LaneStaysFailingAfterPartialRunWithoutFailedTest) {
  const TableHistory history{
      {3, "P F"}, {.days_ago = 2, .verdicts = "P -", .suite_scope = SuiteScope::kPartial}};
  const LaneState lane = BuildTestOverview(history).lanes.at(0);
  EXPECT_EQ(lane.failing_since, GetTimeDaysAgo(3));
  EXPECT_EQ(lane.latest->id, RunId{1});
  EXPECT_EQ(lane.recent_runs.size(), 2);
}

TEST(Overview, UnfinishedRunHidesEarlierPassButNotEarlierFailure) {
  const RunRow unfinished{.days_ago = 1, .verdicts = "P", .status = RunStatus::kUnfinished};
  const auto get_latest_id = [](const TableHistory& history) {
    return BuildTestOverview(history).lanes.at(0).latest->id;
  };
  EXPECT_EQ(get_latest_id({unfinished}), RunId{1});
  EXPECT_EQ(get_latest_id({{2, "P"}, unfinished}), RunId{2});
  EXPECT_EQ(get_latest_id({{2, "F"}, unfinished}), RunId{1});
  EXPECT_EQ(get_latest_id({unfinished, {0.5, "P"}}), RunId{2});
}

TEST(Overview, CancelledRunHidesEarlierPassOnlyIfTestFailed) {
  TableHistory history{{3, "P"}, {.days_ago = 2, .verdicts = "P", .status = RunStatus::kCancelled}};
  EXPECT_EQ(BuildTestOverview(history).lanes.at(0).latest->id, RunId{1});
  history.AddRun({.days_ago = 1, .verdicts = "F", .status = RunStatus::kCancelled});
  EXPECT_EQ(BuildTestOverview(history).lanes.at(0).latest->id, RunId{3});
}

TEST(Overview, UnfinishedRunWithFailedTestStartsRedTime) {
  TableHistory history{{4, "P P"}};
  history.AddRun({1, "F -"}).failed_unfinished = true;
  EXPECT_EQ(BuildTestOverview(history).lanes.at(0).failing_since, GetTimeDaysAgo(1));
  EXPECT_EQ(history.AnalyzeRuns().delivery.red_pct, 25);
}

TEST(Overview, CountsAbsentTestsUntilTheyAreRemoved) {
  TableHistory history{{5, "P*70 F*30"}, {4, "P*70"}, {3, "P*70"}};
  EXPECT_EQ(BuildTestOverview(history).lanes.at(0).absent_test_count, 30);
  EXPECT_TRUE(BuildTestOverview(history).lanes.at(0).failing_since);
  history.AddRun({2, "P*70"});
  EXPECT_EQ(BuildTestOverview(history).lanes.at(0).absent_test_count, 0);
  EXPECT_FALSE(BuildTestOverview(history).lanes.at(0).failing_since);
}

TEST(HealthScore, IsFailingWithoutGreenRunInPeriod) {
  TableHistory history{{9, "P*100"}, {2, "F P*99"}};
  EXPECT_EQ(GetHealthGrade(history.AnalyzeRuns().cycles.at(0).kpis.health_score.value()), "F");
  history.AddRun({1, "P*100"});
  EXPECT_EQ(GetHealthGrade(history.AnalyzeRuns().cycles.at(0).kpis.health_score.value()), "B");
}

TEST(Overview, PassedMergeQueueRunClearsLaneFailure) {
  const TableHistory history{
      {3, "F"},
      {.days_ago = 2, .verdicts = "P", .branch = "gh-readonly-queue/x", .base_branch = "main"}};
  EXPECT_FALSE(BuildTestOverview(history).lanes.at(0).failing_since.has_value());
}

TEST(Overview, RunOnAnyBranchPreventsLaneRetirement) {
  const TableHistory history{{40, "F"}, {.days_ago = 1, .verdicts = "P", .branch = "feature"}};
  EXPECT_EQ(BuildTestOverview(history).lanes.at(0).failing_since, GetTimeDaysAgo(40));
}

TEST(Overview, FindsIntervalStartBeforeTimeline) {
  const TableHistory history{{300, "F"}, {250, "P"}, {200, "F"}, {150, "F"}, {50, "F"}, {1, "F"}};
  EXPECT_EQ(BuildTestOverview(history).lanes.at(0).failing_since, GetTimeDaysAgo(200));
}

TEST(Overview, IgnoresLaterRuns) {
  const TableHistory history{
      {3, "P"},
      {.days_ago = 1, .verdicts = "F", .branch = "b", .environment = "os=x", .cycle = "web"}};
  const Overview overview = BuildTestOverview(history, GetTimeDaysAgo(2));
  EXPECT_EQ(overview.run_count, 1);
  EXPECT_EQ(overview.last_run, GetTimeDaysAgo(3));
  EXPECT_EQ(overview.cycles.size(), 1);
  EXPECT_TRUE(overview.environments.empty());
  EXPECT_THAT(overview.branches, testing::ElementsAre("main"));
}

}  // namespace
}  // namespace testscope::analysis
