#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/table_history.h"

namespace testscope::analysis {
namespace {

using std::chrono::days;
using testing::ElementsAre;
using enum RunStatus;

TEST(TimeToFix, DistinguishesFixRerunAndOpenFailure) {
  const Report report = TableHistory{{20, "F P P", "a"}, {5, "P P P", "b"}, {3, "P F P", "c"},
                                     {3, "P P P", "c"},  {2, "P P F", "d"}, {0.5, "P P F", "e"}}
                            .AnalyzeRuns();
  const Delivery& delivery = report.delivery;
  EXPECT_EQ(delivery.default_branch, "main");
  EXPECT_EQ(delivery.fixes, 1);
  EXPECT_EQ(delivery.median_fix_s, 15 * kSecondsPerDay);
  ASSERT_THAT(GetTestNames(delivery.oldest_open), ElementsAre("gamma"));
  EXPECT_EQ(delivery.oldest_open[0].runs, 2);
  EXPECT_EQ(delivery.oldest_open[0].age, days(2));
  EXPECT_EQ(delivery.open_by_age[1].count, 1);
  EXPECT_THAT(GetTestNames(report.flaky.items), ElementsAre("beta"));
  EXPECT_NEAR(*delivery.red_pct, 57.1, 0.05);
  EXPECT_EQ(delivery.prev_red_pct, 100);
  EXPECT_EQ(delivery.longest_failing_time, days(15));
  EXPECT_EQ(delivery.ci_minutes, 5);
}

TEST(TimeToFix, ExcludesFlakyAndRemovedTestsFromOpenFailures) {
  const Delivery delivery =
      TableHistory{{6, "F"}, {5, "P"}, {4, "F"}, {3, "P"}, {2, "F F"}, {1, "P"}}
          .AnalyzeRuns()
          .delivery;
  EXPECT_EQ(delivery.fixes, 0);
  EXPECT_EQ(delivery.open_failures, 0);
  EXPECT_EQ(delivery.red_pct, 50);
  EXPECT_EQ(delivery.prev_red_pct, std::nullopt);
}

TEST(TimeToFix, KeepsFailureOpenWhileItsStageMayBePending) {
  const std::vector<Stage> both_stages = {{"e2e"}, {"unit"}}, unit_stage = {{"unit"}};
  TableHistory history{{.days_ago = 3, .verdicts = "P F", .stages = both_stages},
                       {.days_ago = 2, .verdicts = "P -", .stages = unit_stage},
                       {.days_ago = 1.9, .verdicts = "P -", .stages = unit_stage}};
  const auto count_open_failures = [&] { return history.AnalyzeRuns().delivery.open_failures; };
  EXPECT_EQ(count_open_failures(), 1);
  auto& run = history.AddRun({.days_ago = 1.8, .verdicts = "P -", .stages = both_stages});
  EXPECT_EQ(count_open_failures(), 0);
  run.crashed = true;
  EXPECT_EQ(count_open_failures(), 1);
  history.AddRun({.days_ago = 1.7, .verdicts = "P -", .stages = unit_stage});
  EXPECT_EQ(count_open_failures(), 0);
  history.AddRun({.days_ago = 1.6, .verdicts = "P F", .stages = both_stages});
  history.AddRun({.days_ago = 1, .verdicts = "P -", .stages = unit_stage});
  EXPECT_EQ(count_open_failures(), 1);
}

TEST(RedTime, IsNotExtendedByQuarantinedFailure) {
  TableHistory history{{4, "F F"},
                       {.days_ago = 3, .verdicts = "P -", .suite_scope = SuiteScope::kPartial}};
  EXPECT_EQ(history.AnalyzeRuns().delivery.longest_failing_time, days(4));
  history.annotations.quarantines.push_back(
      {.fingerprint = history.GetColumnFingerprint(1), .started_at = GetTimeDaysAgo(3.5)});
  EXPECT_EQ(history.AnalyzeRuns().delivery.longest_failing_time, days(1));
}

TEST(TimeToFix, DoesNotClassifyFixedRegressionAsFlaky) {
  TableHistory history{{6, "P"}, {5, "F"}, {4, "F"}, {3, "F"}};
  const Report broken = history.AnalyzeRuns();
  EXPECT_THAT(GetTestNames(broken.flaky.broken), ElementsAre("alpha"));
  EXPECT_EQ(broken.delivery.oldest_open.at(0).age, days(5));

  history.AddRun({2, "P"});
  const Report fixed = history.AnalyzeRuns();
  EXPECT_EQ(fixed.delivery.fixes, 1);
  EXPECT_EQ(fixed.delivery.median_fix_s, 3 * kSecondsPerDay);
  EXPECT_TRUE(fixed.flaky.items.empty());
  EXPECT_EQ(fixed.signal.unmarked_pct, 100);
  EXPECT_EQ(fixed.signal.flaky_minutes, 0);
}

TEST(TimeToFix, CountsLongStreakOfFlakyTest) {
  const Report report =
      TableHistory{{6, "R"}, {5, "F"}, {4, "F"}, {3, "F"}, {2, "P"}, {1, "F"}}.AnalyzeRuns();
  EXPECT_THAT(GetTestNames(report.flaky.items), ElementsAre("alpha"));
  EXPECT_EQ(report.delivery.fixes, 1);
  EXPECT_EQ(report.delivery.open_failures, 0);
  EXPECT_EQ(report.signal.unmarked_pct, 75);
  EXPECT_EQ(report.signal.flaky_red_runs, 1);
}

TEST(TimeToFix, DiscardsStreakAfterPassOnFailedCommit) {
  const Report report =
      TableHistory{{6, "F", "a"}, {5, "F", "b"}, {4, "F", "c"}, {3, "P", "b"}}.AnalyzeRuns();
  EXPECT_EQ(report.delivery.fixes, 0);
  EXPECT_EQ(report.signal.flaky_red_runs, 3);
}

TEST(TimeToFix, CountsOneFixPerCommitAcrossEnvironments) {
  const Delivery delivery = TableHistory{{6, "F", "a", "main", "", "os=linux"},
                                         {4, "F", "b", "main", "", "os=mac"},
                                         {2, "P", "c", "main", "", "os=linux"},
                                         {1, "P", "c", "main", "", "os=mac"}}
                                .AnalyzeRuns()
                                .delivery;
  EXPECT_EQ(delivery.fixes, 1);
  EXPECT_EQ(delivery.median_fix_s, 4 * kSecondsPerDay);
}

TEST(TimeToFix, SkipSuspendsStreakWithoutEndingIt) {
  TableHistory history{{6, "F"}, {5, "S"}};
  EXPECT_EQ(history.AnalyzeRuns().delivery.open_failures, 0);
  history.AddRun({4, "F"});
  EXPECT_EQ(history.AnalyzeRuns().delivery.oldest_open.at(0).age, days(6));
}

TEST(FailingTime, IncludesIntervalStartedBeforePeriod) {
  const Delivery delivery =
      TableHistory{{.days_ago = 9, .status = kFailed},
                   {.days_ago = 6},
                   {.days_ago = 2, .status = kFailed},
                   {.days_ago = 1.5, .branch = "topic", .base_branch = "main", .status = kFailed},
                   {.days_ago = 1}}
          .AnalyzeRuns()
          .delivery;
  EXPECT_NEAR(*delivery.red_pct, 28.6, 0.05);
  EXPECT_EQ(delivery.longest_failing_time, days(3));
  EXPECT_EQ(delivery.prev_red_pct, 100);
}

TEST(FailingTime, PassInOtherEnvironmentDoesNotEndInterval) {
  const Report report = TableHistory{{3, "F", "a", "main", "", "browser=firefox"},
                                     {2.99, "P", "a", "main", "", "browser=chrome"},
                                     {2, "F", "b", "main", "", "browser=firefox"},
                                     {1.99, "P", "b", "main", "", "browser=chrome"}}
                            .AnalyzeRuns();
  EXPECT_EQ(report.delivery.open_failures, 1);
  EXPECT_EQ(report.delivery.red_pct, 100);
  EXPECT_TRUE(report.flaky.items.empty());
  EXPECT_EQ(report.findings.at(0).title, "Red now with browser=firefox");
}

TEST(FailingTime, PartialRunEndsIntervalOnlyWithoutOpenFailures) {
  TableHistory history{{4, "F P*99"}, {3, "- P*10"}};
  EXPECT_EQ(history.AnalyzeRuns().delivery.red_pct, 100);
  EXPECT_EQ(history.AnalyzeRuns().delivery.open_failures, 1);
  EXPECT_EQ(history.AnalyzeRuns().hygiene.tests, 100);
  history.AddRun({2, "P"});
  EXPECT_EQ(history.AnalyzeRuns().delivery.red_pct, 50);
}

TEST(FailingTime, IgnoresCancelledAndUnfinishedRuns) {
  const Report report = TableHistory{{4, "F P"},
                                     {.days_ago = 3, .verdicts = "- P", .status = kCancelled},
                                     {.days_ago = 2, .verdicts = "- P", .status = kUnfinished}}
                            .AnalyzeRuns();
  EXPECT_EQ(report.delivery.red_pct, 100);
  EXPECT_EQ(report.delivery.open_failures, 1);
  EXPECT_EQ(report.delivery.ci_minutes, 3);
  EXPECT_EQ(report.signal.red_runs, 1);
  EXPECT_EQ(report.kpis.pass_rate, 75);
}

TEST(FailingTime, EndsIntervalAtLastRunOfRetiredLane) {
  TableHistory history{
      {50, "F", {}, "main", "", "os=old"}, {40, "F", {}, "main", "", "os=old"}, {1, "P"}};
  const Delivery delivery = history.AnalyzeRuns({.from = GetTimeDaysAgo(90)}).delivery;
  EXPECT_EQ(delivery.open_failures, 0);
  EXPECT_EQ(delivery.longest_failing_time, days(10));
  EXPECT_EQ(delivery.red_pct, 20);
}

TEST(FailingTime, CountsPassedMergeQueueRunForTargetBranch) {
  const Delivery delivery = TableHistory{{4, "F"},
                                         {3, "P", {}, "main", "main"},
                                         {2, "P", {}, "gh-readonly-queue/main/pr-1", "main"},
                                         {1, "F", {}, "gh-readonly-queue/main/pr-2", "main"}}
                                .AnalyzeRuns()
                                .delivery;
  EXPECT_EQ(delivery.red_pct, 50);
  EXPECT_EQ(delivery.median_fix_s, 2 * kSecondsPerDay);
}

TEST(FirstTry, CountsFirstRunOfEachCommit) {
  const Delivery delivery = TableHistory{{6, "P", "m"},
                                         {5, "F", "a", "one", "main"},
                                         {4.9, "P", "a", "one", "main"},
                                         {4, "P", "b", "one", "main"},
                                         {3, "P", "c", "two", "main"}}
                                .AnalyzeRuns()
                                .delivery;
  EXPECT_EQ(delivery.first_try_commits, 3);
  EXPECT_NEAR(*delivery.first_try_green_pct, 66.7, 0.05);
  EXPECT_EQ(delivery.first_try_failures.at(0).commit, "a");
}

TEST(FirstTry, RequiresPassInEveryLane) {
  const Delivery delivery =
      TableHistory{{5, "P", "a", "one", "main"}, {4, "F", "a", "one", "main", "", "web"}}
          .AnalyzeRuns()
          .delivery;
  EXPECT_EQ(delivery.first_try_green_pct, 0);
  EXPECT_EQ(delivery.cycles.at(0).first_try_green_pct, 100);
}

TEST(SuiteDuration, FindsLargestStageSlowdown) {
  TableHistory history;
  for (const auto& [days_ago, wall_s, browser_s] :
       {std::tuple(10., 120., 100), {9, 120, 100}, {3, 300, 300}, {2, 360, 300}, {1, 600, 300}}) {
    history.AddRun({.days_ago = days_ago,
                    .wall_seconds = wall_s,
                    .stages = {{"browser", Millis(browser_s * 1000)}, {"small", Millis(10'000)}}});
  }
  const CycleDelivery row = history.AnalyzeRuns().delivery.cycles.at(0);
  EXPECT_EQ(row.suite_median, Millis(360'000));
  EXPECT_EQ(row.suite_p90, Millis(600'000));
  EXPECT_EQ(row.prev_suite_median, Millis(120'000));
  EXPECT_EQ(row.ci_minutes, 21);
  EXPECT_EQ(row.prev_ci_minutes, 4);
  ASSERT_TRUE(row.stage_slowdown);
  EXPECT_EQ(row.stage_slowdown->name, "browser");
  EXPECT_EQ(row.stage_slowdown->previous, Millis(100'000));
  EXPECT_EQ(row.stage_slowdown->current, Millis(300'000));
}

TEST(SuiteDuration, PartialRerunAddsCiMinutesButNoSample) {
  TableHistory history{{2, "F P"}};
  history.AddRun({.days_ago = 1, .verdicts = "P", .wall_seconds = 30}).partial_rerun = true;
  const CycleDelivery row = history.AnalyzeRuns().delivery.cycles.at(0);
  EXPECT_EQ(row.suite_median, Millis(60'000));
  EXPECT_EQ(row.ci_minutes, 1.5);
}

TEST(DefaultBranch, IsInferredFromRuns) {
  const Delivery without_branch =
      TableHistory{{3, "F", {}, ""}, {2, "P", {}, ""}}.AnalyzeRuns().delivery;
  EXPECT_EQ(without_branch.default_branch, "");
  EXPECT_NEAR(*without_branch.red_pct, 33.3, 0.05);
  EXPECT_EQ(without_branch.first_try_green_pct, std::nullopt);

  const auto get_default_branch = [](const RunRow& row) {
    return TableHistory{row}.AnalyzeRuns().delivery.default_branch;
  };
  EXPECT_EQ(get_default_branch({1, "P", {}, "topic", "develop"}), "develop");
  EXPECT_EQ(get_default_branch({1, "P", {}, "master"}), "master");
  EXPECT_EQ(get_default_branch({1, "P", {}, "topic"}), "topic");
}

TEST(Filters, RestrictAnalyzedRuns) {
  TableHistory history{{4, "P", {}, "main", "", "browser=chrome, os=linux"},
                       {3, "F", {}, "release", "", "browser=firefox, os=linux"}};
  history.AddRun({2, "F"}).source.local = true;
  EXPECT_TRUE(history.AnalyzeRuns({.cycles = {"web"}}).delivery.cycles.empty());
  EXPECT_EQ(history.AnalyzeRuns({.environment = "os=linux"}).kpis.runs, 2);
  EXPECT_EQ(history.AnalyzeRuns({.environment = "browser=firefox"}).kpis.runs, 1);
  EXPECT_EQ(history.AnalyzeRuns().delivery.open_failures, 0);
  EXPECT_EQ(history.AnalyzeRuns({.include_local_runs = true}).delivery.open_failures, 1);
  EXPECT_EQ(history.AnalyzeRuns({.branch = "release"}).delivery.red_pct, 100);
}

TEST(Filters, PeriodExcludesStartAndIncludesEnd) {
  const Kpis kpis = TableHistory{{14, "P"}, {7, "P"}, {0, "P"}, {-0.001, "P"}}.AnalyzeRuns().kpis;
  EXPECT_EQ(kpis.runs, 1);
  EXPECT_EQ(kpis.prev_runs, 1);
}

}  // namespace
}  // namespace testscope::analysis
