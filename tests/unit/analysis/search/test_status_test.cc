#include "analysis/search/test_status.h"

#include <gtest/gtest.h>

#include "core/table_history.h"

namespace testscope::analysis {
namespace {

// Returns one letter per test, as in RunRow, in lower case for a removed test.
std::string FormatStatuses(const TableHistory& history) {
  DigestCache cache(0);
  const TestHistory test_history = LoadTestHistory(history, {.until = kNow}, cache).value();
  const TestSet tests = CollectTests(test_history);
  const std::vector<TestStatus> statuses = FindTestStatuses(test_history, tests);
  std::string text;
  for (const TestId test : tests) {
    const auto& [verdict, removed] = statuses[ToUnderlying(test)];
    text += verdict ? (removed ? "sprf" : "SPRF")[ToUnderlying(*verdict)] : '-';
  }
  return text;
}

TEST(TestStatus, IgnoresOtherBranchesUnlessCycleHasNoDefaultBranchRun) {
  TableHistory history{{3, "P F"}, {.days_ago = 2, .verdicts = "F P F", .branch = "topic"}};
  EXPECT_EQ(FormatStatuses(history), "PF-");
  history.default_branch = "release";
  EXPECT_EQ(FormatStatuses(history), "FPF");
}

TEST(TestStatus, IsWorstOfEnvironmentsThatStillRunTest) {
  EXPECT_EQ(FormatStatuses({{.days_ago = 50, .verdicts = "F F F", .environment = "os=retired"},
                            {.days_ago = 4, .verdicts = "F P F", .environment = "os=linux"},
                            {.days_ago = 3, .verdicts = "F S -", .environment = "os=linux"},
                            {.days_ago = 2, .verdicts = "P P P", .environment = "os=mac"}}),
            "FPP");
}

TEST(TestStatus, IsRemovedAfterFullRunWithoutTestUntilItReturns) {
  TableHistory history{{100, "P F"}};
  history.AddRun({99, "P -"}).partial = true;
  EXPECT_EQ(FormatStatuses(history), "PF");
  history.AddRun({98, "P -"});
  EXPECT_EQ(FormatStatuses(history), "Pf");
  history.AddRun({97, "P P"});
  EXPECT_EQ(FormatStatuses(history), "PP");
}

TEST(TestStatus, IsNotRemovedWhileItsStageMayBePending) {
  const std::vector<Stage> both_stages = {{"e2e"}, {"unit"}}, unit_stage = {{"unit"}};
  TableHistory history{{.days_ago = 3, .verdicts = "P F", .stages = both_stages},
                       {.days_ago = 2, .verdicts = "P -", .stages = unit_stage},
                       {.days_ago = 1.9, .verdicts = "P -", .stages = unit_stage}};
  EXPECT_EQ(FormatStatuses(history), "PF");
  auto& run = history.AddRun({.days_ago = 1.8, .verdicts = "P -", .stages = both_stages});
  EXPECT_EQ(FormatStatuses(history), "Pf");
  run.stages = unit_stage;
  EXPECT_EQ(FormatStatuses(history), "PF");
  history.AddRun({.days_ago = 1.7, .verdicts = "P -", .stages = unit_stage});
  EXPECT_EQ(FormatStatuses(history), "Pf");
}

TEST(TestStatus, IsNotRemovedByCrashedRun) {
  TableHistory history{{3, "P F"}};
  history.AddRun({.days_ago = 2, .verdicts = "P -", .status = RunStatus::kFailed}).crashed = true;
  EXPECT_EQ(FormatStatuses(history), "PF");
}

}  // namespace
}  // namespace testscope::analysis
