// Tests how failure modes decide groups, badges, causes and the reach of triage marks.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ranges>

#include "analysis/failures/run_failures.h"
#include "core/table_history.h"

namespace testscope::analysis {
namespace {

using enum Cause;
using testing::ElementsAre;

// Returns the cause of each failed run, oldest first.
std::vector<Cause> GetRunCauses(TableHistory& history) {
  const Report report = history.AnalyzeRuns();
  return report.signal.runs | std::views::reverse | std::views::transform(&FailedRun::cause) |
         std::ranges::to<std::vector>();
}

// Returns the categories of the latest run's failures, with one vector for each group.
std::vector<std::vector<FailureCategory>> GetGroupCategories(const TableHistory& history) {
  DigestCache cache(1 << 20);
  const Context context = MakeContext(history, MakeLast30DaysQuery(kNow), {}, cache).value();
  std::vector<std::vector<FailureCategory>> categories;
  for (const FailureGroup& group :
       GroupFailures(history, context, *history.runs().back(), {}).value()) {
    categories.emplace_back(std::from_range,
                            group.failures | std::views::transform(&RunFailure::category));
  }
  return categories;
}

TEST(FailureGroups, JoinOnlyInformativeMessagesAcrossTests) {
  const TableHistory history{{1, "F:connection_refused*2 F:AssertionError*2"}};
  EXPECT_THAT(GetGroupCategories(history),
              ElementsAre(testing::SizeIs(2), testing::SizeIs(1), testing::SizeIs(1)));
}

TEST(FailureGroups, CategoryNeedsSameMode) {
  using enum FailureCategory;
  for (const auto& [earlier, latest, expected] :
       {std::tuple("R:timed_out", "F:AssertionError", FailureCategory::kNew),
        {"F:AssertionError#5", "F:AssertionError#5", kKnown},
        {"F:AssertionError#5", "F:AssertionError#9", kNew},
        {"F:AssertionError", "F:TypeError", kNew}}) {
    const TableHistory history{{2, earlier}, {1, latest}};
    EXPECT_THAT(GetGroupCategories(history), ElementsAre(ElementsAre(expected)))
        << earlier << ", " << latest;
  }
}

TEST(FlakyCause, NeedsModeOfAnotherFlake) {
  TableHistory history{{5, "R:timed_out"}, {4, "F:timed_out"}, {3, "P"}, {2, "F:AssertionError"}};
  EXPECT_THAT(GetRunCauses(history), ElementsAre(kFlaky, kUnmarked));
}

TEST(FlakyCause, PassOnSameCommitIsEvidenceForItsMode) {
  TableHistory history{
      {5, "F:timed_out", "a"}, {4, "P", "a"}, {3, "F:timed_out"}, {2, "F:TypeError"}};
  EXPECT_THAT(GetRunCauses(history), ElementsAre(kFlaky, kFlaky, kUnmarked));
}

TEST(FlakyCause, RequiresThreeShortStreaksInOneMode) {
  TableHistory history{
      {6, "F:timed_out"}, {5.5, "P"}, {5, "F:TypeError"}, {4.5, "F:TypeError"}, {4, "P"},
      {3, "F:timed_out"}, {2, "P"}};
  EXPECT_THAT(GetRunCauses(history), ElementsAre(kUnmarked, kUnmarked, kUnmarked, kUnmarked));
  history.AddRun({1.5, "F:timed_out"});
  history.AddRun({1, "P"});
  EXPECT_THAT(GetRunCauses(history), ElementsAre(kFlaky, kUnmarked, kUnmarked, kFlaky, kFlaky));
}

TEST(FlakyCause, LoadsNoModeThatCannotChangeCause) {
  TableHistory history{{5, "R:timed_out P"}, {4, "F:timed_out F:TypeError"}, {3, "P F:TypeError"}};
  history.AddMark("connection refused", kEnvironment);
  EXPECT_THAT(GetRunCauses(history), ElementsAre(kUnmarked, kUnmarked));
  EXPECT_EQ(history.attempt_read_count, 0);
}

TEST(FailureModeCache, DerivesEachStoredFailureOnce) {
  TableHistory history{{5, "R:timed_out"}, {4, "F:timed_out"}, {3, "P"}, {2, "F:timed_out"}};
  for (int repetition = 0; repetition < 2; ++repetition) {
    EXPECT_THAT(GetRunCauses(history), ElementsAre(kFlaky, kFlaky));
    EXPECT_EQ(history.attempt_read_count, 3);
    EXPECT_EQ(history.failure_read_count, 1);
  }
}

TEST(FailureModeCache, StaysWithinBudget) {
  constexpr size_t kBudgetBytes = 4000;
  const TableHistory history{{1, "F:AssertionError*50"}};
  FailureModeCache cache(kBudgetBytes);
  const auto attempts_by_run = history.ReadFailedAttempts(history.runs()).value();
  for (const FailedAttempt& attempt : attempts_by_run.front()) {
    ASSERT_TRUE(cache.LoadMode(history, attempt));
    EXPECT_LE(cache.memory_bytes(), kBudgetBytes);
  }
}

TEST(MarkReach, UninformativeModeCoversOneLocation) {
  TableHistory history{{5, "F:AssertionError#5 P"}};
  history.AddModeMark(0, kTestBug);
  history.AddRun({4, "F:AssertionError#5 P"});
  history.AddRun({3, "F:AssertionError#9 P"});
  history.AddRun({2, "P F:AssertionError#5"});
  EXPECT_THAT(GetRunCauses(history), ElementsAre(kTestBug, kTestBug, kUnmarked, kUnmarked));
}

TEST(MarkReach, InformativeModeCoversOtherTests) {
  TableHistory history{{5, "F:db:_connection_refused P"}};
  history.AddModeMark(0, kEnvironment);
  history.AddRun({4, "P F:db:_connection_refused#9"});
  history.AddRun({3, "P F:cache:_connection_refused"});
  history.AddRun({2, "F:AssertionError P"});
  EXPECT_THAT(GetRunCauses(history),
              ElementsAre(kEnvironment, kEnvironment, kEnvironment, kUnmarked));
}

TEST(MarkReach, InformativeSignatureCoversLaterTests) {
  TableHistory history{{5, "F:license_server_unavailable P"}};
  history.AddMark("License server unavailable", kEnvironment);
  history.AddRun({4, "P F:license_server_unavailable#9"});
  EXPECT_THAT(GetRunCauses(history), ElementsAre(kEnvironment, kEnvironment));
}

TEST(MarkReach, UninformativeSignatureGainsNoLocation) {
  TableHistory history{{6, "F:AssertionError#5 P P"}, {5, "P F:AssertionError#7 P"}};
  history.AddMark("AssertionError", kTestBug);
  history.AddRun({4, "F:AssertionError#5 P P"});
  history.AddRun({3, "P F:AssertionError#9 P"});
  history.AddRun({2, "P P F:AssertionError#5"});
  EXPECT_THAT(GetRunCauses(history),
              ElementsAre(kTestBug, kTestBug, kTestBug, kUnmarked, kUnmarked));
}

TEST(MarkReach, ModeTakesPrecedenceOverSignature) {
  TableHistory history{{5, "P F:AssertionError"}, {4, "F:AssertionError P"}};
  history.AddMark("AssertionError", kTestBug);
  history.AddModeMark(0, kProductBug);
  EXPECT_THAT(GetRunCauses(history), ElementsAre(kTestBug, kProductBug));
}

}  // namespace
}  // namespace testscope::analysis
