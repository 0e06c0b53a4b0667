#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/table_history.h"

namespace testscope::analysis {
namespace {

using testing::ElementsAre;

TEST(Hygiene, ListsAddedRemovedSkippedAndSlowTests) {
  const Hygiene hygiene = TableHistory{{9, "P - - P@9000 P*10"},
                                       {3, "- P S P@9000 P*10"},
                                       {2, "- P S P@9000 P*10"},
                                       {1, "- P S P@9000 P*10"}}
                              .AnalyzeRuns()
                              .hygiene;
  EXPECT_EQ(hygiene.tests, 13);
  EXPECT_EQ(hygiene.prev_tests, 12);
  EXPECT_THAT(GetTestNames(hygiene.added_tests), ElementsAre("beta", "gamma"));
  EXPECT_THAT(GetTestNames(hygiene.removed_tests), ElementsAre("alpha"));
  EXPECT_THAT(GetTestNames(hygiene.always_skipped), ElementsAre("gamma"));
  ASSERT_THAT(GetTestNames(hygiene.slow_never_failed), ElementsAre("delta"));
  EXPECT_THAT(hygiene.slow_never_failed[0].detail, testing::EndsWith("s, 4 runs"));
  EXPECT_EQ(hygiene.slow_never_failed_time, Millis(9000));
}

TEST(Hygiene, CountsAllTestsOfNewCycleAsAdded) {
  const Hygiene hygiene =
      TableHistory{{9, "P"}, {2, "P"}, {.days_ago = 1, .verdicts = "P P", .cycle = "web"}}
          .AnalyzeRuns()
          .hygiene;
  EXPECT_EQ(hygiene.tests, 3);
  EXPECT_EQ(hygiene.prev_tests, 1);
  EXPECT_EQ(hygiene.added, 2);
}

TEST(Hygiene, UsesFeatureBranchesOnlyWithoutTrunkRuns) {
  const Report report =
      TableHistory{
          {3, "P"}, {2, "F P", {}, "topic", "main"}, {1, "P P P", {}, "topic", "main", "", "web"}}
          .AnalyzeRuns();
  EXPECT_EQ(report.hygiene.tests, 4);
  EXPECT_TRUE(report.still_failing.empty());
}

TEST(Hygiene, RetainsTestAbsentFromPartialRunsFor30Days) {
  TableHistory history{{31, "P*50"}, {20, "P*10"}, {10, "-*5 P*10"}};
  EXPECT_EQ(history.AnalyzeRuns({.until = GetTimeDaysAgo(2)}).hygiene.tests, 50);
  EXPECT_EQ(history.AnalyzeRuns().hygiene.tests, 15);
}

TEST(Hygiene, RenameCountsAsAddedAndRemovedAndPreservesStreak) {
  TableHistory history{{9, "F - P"}, {2, "- F P"}};
  EXPECT_EQ(history.AnalyzeRuns().delivery.oldest_open.at(0).age, std::chrono::days(2));
  history.test_catalog.SetLinks(
      {{history.GetColumnFingerprint(0), history.GetColumnFingerprint(1), LinkKind::kRenamed}});
  const Report report = history.AnalyzeRuns();
  EXPECT_THAT(GetTestNames(report.hygiene.added_tests), ElementsAre("beta"));
  EXPECT_THAT(GetTestNames(report.hygiene.removed_tests), ElementsAre("alpha"));
  EXPECT_EQ(report.hygiene.renamed.at(0).detail, "was alpha in tests/alpha.py");
  EXPECT_EQ(report.delivery.oldest_open.at(0).age, std::chrono::days(9));
}

}  // namespace
}  // namespace testscope::analysis
