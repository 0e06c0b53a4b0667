#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/table_history.h"

namespace testscope::analysis {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

TEST(Patterns, ComputesConcentrationErrorsRetriesTimingAndMarks) {
  TableHistory history{{10, "R P"},
                       {6.5, "F:Timeout_after_1003_ms F:wrong_sum P P"},
                       {5.5, "F:Timeout_after_1200_ms P P P"},
                       {4.5, "F:Timeout_after_998_ms P P P"},
                       {3.5, "F:Timeout_after_1500_ms P P P"},
                       {2.5, "P P F:Timeout_after_7_ms P"},
                       {1.5, "P P@5000 R P"}};
  history.AddMark("Timeout after 1 ms", Cause::kEnvironment);
  history.AddMark("wrong sum", Cause::kProductBug);
  const Patterns patterns = history.AnalyzeRuns().patterns;
  EXPECT_EQ(patterns.failures, 6);
  ASSERT_THAT(GetTestNames(patterns.top_tests), ElementsAre("alpha"));
  EXPECT_NEAR(*patterns.top_share_pct, 66.7, 0.05);
  ASSERT_EQ(patterns.repeated_errors.size(), 1);
  EXPECT_EQ(patterns.repeated_errors[0].message, "Timeout after 1003 ms");
  EXPECT_EQ(patterns.repeated_errors[0].count, 5);
  EXPECT_EQ(patterns.repeated_errors[0].tests, 2);
  EXPECT_EQ(patterns.retried, 1);
  EXPECT_EQ(patterns.executed, 24);
  EXPECT_EQ(patterns.prev_retry_pct, 50);
  ASSERT_THAT(GetTestNames(patterns.unstable_timing), ElementsAre("beta"));
  EXPECT_EQ(patterns.unstable_timing[0].count, 4900);
  ASSERT_THAT(GetTestNames(patterns.caught_bugs), ElementsAre("beta"));
  EXPECT_EQ(patterns.caught_bugs[0].detail, "0 false alarms");
  ASSERT_THAT(GetTestNames(patterns.only_noise), ElementsAre("alpha", "gamma"));
  EXPECT_EQ(patterns.only_noise[0].count, 4);
}

TEST(Patterns, ListsMoreThanTenTopTests) {
  const Patterns patterns = TableHistory{{1, "F*50 P*50"}}.AnalyzeRuns().patterns;
  EXPECT_EQ(patterns.top_tests.size(), 30);
  EXPECT_EQ(patterns.top_share_pct, 60);
}

TEST(Patterns, GroupsRunsByEnvironmentWeekdayAndHour) {
  TableHistory history;
  for (int run = 0; run < 12; ++run) {
    const bool is_firefox = run % 2 == 0;
    history.AddRun({6 - run / 4.,
                    is_firefox ? "F" : "P",
                    {},
                    "main",
                    "",
                    is_firefox ? "browser=firefox" : "browser=chrome"});
  }
  const Patterns patterns = history.AnalyzeRuns().patterns;
  EXPECT_THAT(patterns.by_environment, ElementsAre(FieldsAre("browser=chrome", 6, 0, 0),
                                                   FieldsAre("browser=firefox", 6, 6, 0)));
  EXPECT_THAT(patterns.by_weekday, ElementsAre(FieldsAre("Tue", 4, 2, 0), FieldsAre("Wed", 4, 2, 0),
                                               FieldsAre("Thu", 4, 2, 0)));
  EXPECT_THAT(patterns.by_hour.at(0), FieldsAre("00:00-01:00 UTC", 3, 3, 0));
  EXPECT_THAT(patterns.group_findings,
              ElementsAre("Only runs with browser=firefox failed (6 of 6)."));
  EXPECT_THAT(history.AnalyzeRuns({.time_zone = "Asia/Tokyo"}).patterns.by_hour.at(1),
              FieldsAre("09:00-10:00 Asia/Tokyo", 3, 3, 9));
}

TEST(Coverage, AveragesLatestTrunkCoverageOfAllCycles) {
  const Report report = TableHistory{{.days_ago = 3, .cycle = "web", .coverage = {50, 100}},
                                     {.days_ago = 2, .coverage = {163, 200}},
                                     {.days_ago = 1, .coverage = {82, 100}},
                                     {.days_ago = 0.5, .branch = "topic", .coverage = {1, 100}}}
                            .AnalyzeRuns();
  EXPECT_THAT(report.patterns.coverage.at(0).days,
              ElementsAre(std::nullopt, std::nullopt, std::nullopt, std::nullopt, std::nullopt,
                          81.5, 82, std::nullopt));
  EXPECT_EQ(report.trend.at(6).day, "1970-07-19");
  EXPECT_EQ(report.trend.at(6).coverage_pct, 66);
  EXPECT_EQ(report.kpis.coverage_pct, 66);
}

TEST(FullReport, ComputesMetricsForOneWeek) {
  TableHistory history;
  for (const auto& [days_ago, verdicts] : {std::pair(13., "F P@10 P"),
                                           {10, "F P@10 P"},
                                           {6, "P F P@900"},
                                           {4, "P P@10 P@900"},
                                           {1, "P F P@900"}}) {
    history.AddRun({.days_ago = days_ago,
                    .verdicts = verdicts,
                    .commit = "",
                    .branch = "",
                    .wall_seconds = 1});
  }
  const Report report = history.AnalyzeRuns();
  EXPECT_EQ(report.kpis.runs, 3);
  EXPECT_EQ(report.kpis.green_runs, 1);
  EXPECT_EQ(report.kpis.prev_runs, 2);
  EXPECT_NEAR(*report.kpis.pass_rate, 77.8, 0.05);
  EXPECT_NEAR(*report.kpis.prev_pass_rate, 66.7, 0.05);
  EXPECT_THAT(GetTestNames(report.still_failing), ElementsAre("beta"));
  EXPECT_TRUE(report.newly_flaky.empty());
  EXPECT_THAT(GetTestNames(report.fixed), ElementsAre("alpha"));
  ASSERT_THAT(GetTestNames(report.slower), ElementsAre("gamma"));
  EXPECT_EQ(report.slower[0].detail, "100ms to 900ms");
  ASSERT_EQ(report.trend.size(), 8);
  EXPECT_EQ(report.trend[1].median_duration, Millis(1000));
  EXPECT_EQ(report.delivery.fixes, 2);
  EXPECT_EQ(report.delivery.median_fix_s, 4.5 * kSecondsPerDay);
  EXPECT_EQ(report.delivery.open_failures, 1);
  EXPECT_NEAR(*report.delivery.red_pct, 57.1, 0.05);
  EXPECT_EQ(report.delivery.longest_failing_time, std::chrono::days(9));
  EXPECT_EQ(history.AnalyzeRuns({.from = GetTimeDaysAgo(30)}).trend.size(), 31);

  const Report empty_report =
      history.AnalyzeRuns({.from = GetTimeDaysAgo(3), .until = GetTimeDaysAgo(2)});
  EXPECT_EQ(empty_report.kpis.runs, 0);
  EXPECT_TRUE(empty_report.cycles.empty());
}

TEST(FullReport, HasNoDurationsOrPercentagesWithoutData) {
  const Report report = TableHistory().AnalyzeRuns();
  EXPECT_EQ(report.kpis.pass_rate, std::nullopt);
  EXPECT_EQ(report.kpis.health_score, std::nullopt);
  EXPECT_EQ(report.delivery.red_pct, std::nullopt);
  EXPECT_EQ(report.delivery.median_fix_s, std::nullopt);
  EXPECT_EQ(report.signal.noise_pct, std::nullopt);
  EXPECT_EQ(report.hygiene.prev_tests, std::nullopt);
  EXPECT_EQ(report.patterns.top_share_pct, std::nullopt);
}

}  // namespace
}  // namespace testscope::analysis
