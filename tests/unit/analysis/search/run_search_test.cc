#include "analysis/search/run_search.h"

#include <gtest/gtest.h>

#include "analysis/search/run_comparison.h"
#include "core/table_history.h"

namespace testscope::analysis {
namespace {

TEST(Baseline, PrefersFullRunOverPartialRun) {
  TableHistory history;
  testscope::Run& full_run = history.AddRun({3, "P P F"});
  testscope::Run& partial_run = history.AddRun({2, "P - -"});
  partial_run.partial = true;
  const testscope::Run& run = history.AddRun({1, "P P F"});
  EXPECT_EQ(FindBaselineRun(history, run), &full_run);
  EXPECT_TRUE(CompareRuns(history, partial_run, run).value().added.empty());
  full_run.partial = true;
  EXPECT_EQ(FindBaselineRun(history, run), &partial_run);
}

TEST(RunComparison, CrashWithoutResultsReportsNoRemovedTests) {
  TableHistory history;
  const testscope::Run& base = history.AddRun({2, "P P P"});
  const testscope::Run& crashed_run = history.AddRun({.days_ago = 1, .status = RunStatus::kFailed});
  EXPECT_TRUE(CompareRuns(history, base, crashed_run).value().removed.empty());
}

TEST(RunSearch, IgnoresLocalRunsWhenResolvingDefaultBranch) {
  TableHistory history;
  const testscope::Run& ci_run =
      history.AddRun({.days_ago = 2, .verdicts = "P", .branch = "develop"});
  history.AddRun({1, "P"}).source.local = true;
  const std::vector<const testscope::Run*> expected_runs(1, &ci_run);
  EXPECT_EQ(SearchRuns(history, {.default_branch = true}, kNow), expected_runs);
  EXPECT_EQ(SearchRuns(history, {.include_local_runs = false}, kNow), expected_runs);
  EXPECT_EQ(SearchRuns(history, {}, kNow).size(), 2);
}

TEST(RunSearch, MatchesSubsetOfEnvironmentPairs) {
  const TableHistory history{
      {.days_ago = 2, .verdicts = "P", .environment = "browser=firefox,os=linux"},
      {.days_ago = 1, .verdicts = "P", .environment = "browser=webkit,os=linux"}};
  EXPECT_EQ(SearchRuns(history, {.environment = "browser=firefox"}, kNow).size(), 1);
  EXPECT_EQ(SearchRuns(history, {.environment = "OS=linux"}, kNow).size(), 2);
}

}  // namespace
}  // namespace testscope::analysis
