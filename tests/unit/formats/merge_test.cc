#include "report_helpers.h"

namespace testscope::formats {
namespace {

using ::testing::ElementsAre;

TEST(Merge, KeepsSameTestNameInDifferentPackage) {
  const std::string go_events = R"({"Action":"pass","Package":"ex.com/m/a","Test":"TestNew"})"
                                "\n"
                                R"({"Action":"pass","Package":"ex.com/m/a"})"
                                "\n";
  const auto make_junit = [](const std::string& package) {
    return "<testsuite name='" + package + "'><testcase name='TestNew'/></testsuite>";
  };
  EXPECT_EQ(ReadJobFromFiles({go_events, make_junit("ex.com/m/b")}).executions.size(), 2);
  EXPECT_EQ(ReadJobFromFiles({go_events, make_junit("ex.com/m/a")}).executions.size(), 1);
}

TEST(Merge, OmitsDuplicateReportInAnyFormat) {
  const std::string playwright = R"({"config": {}, "suites": [{"file": "a.spec.ts", "specs": [
      {"title": "t", "tests": [{"projectName": "webkit", "results": [{"status": "passed"}]}]}]}]})";
  const auto ctrf = [](const std::string& browser) {
    return R"({"results": {"tests": [{"name": "t", "status": "passed",
        "filePath": "e2e/a.spec.ts", "browser": ")" +
           browser + "\"}]}}";
  };
  EXPECT_THAT(SummarizeResults(ReadJobFromFiles({ctrf("webkit 17"), playwright})),
              ElementsAre("a.spec.ts||t (browser=webkit) passed"));
  EXPECT_EQ(ReadJobFromFiles({ctrf("firefox 120"), playwright}).executions.size(), 2);
}

TEST(Merge, OmitsJunitThatDuplicatesAnotherFormat) {
  const auto make_junit = [](const std::string& outcome) {
    return "<testsuite><testcase classname='shop.CartTest' name='größe'>" + outcome +
           "</testcase></testsuite>";
  };
  EXPECT_EQ(ReadJobFromFiles({make_junit(""), ReadSample("testng.xml")}).executions.size(), 4);
  EXPECT_EQ(
      ReadJobFromFiles({make_junit("<failure/>"), ReadSample("testng.xml")}).executions.size(), 5);
  EXPECT_EQ(ReadJobFromFiles({make_junit(""), make_junit("")}).executions.size(), 2);
}

// Returns the execution count after merging a CTRF file with `ctrf_titles` and a TAP file with
// `tap_titles`. All tests pass.
size_t CountMergedResults(const StringList& ctrf_titles, const StringList& tap_titles) {
  std::string tests;
  for (const std::string& title : ctrf_titles) {
    tests += R"({"status": "passed", "name": ")" + title + "\"},";
  }
  tests.pop_back();
  std::string tap = "1.." + std::to_string(tap_titles.size()) + '\n';
  for (const std::string& title : tap_titles) tap += "ok - " + title + '\n';
  return ReadJobFromFiles({R"({"results": {"tests": [)" + tests + "]}}", tap}).executions.size();
}

TEST(Merge, KeepsDistinctTestsWithCommonPrefix) {
  EXPECT_EQ(CountMergedResults({"adds(1)"}, {"adds(2)"}), 2);
  EXPECT_EQ(CountMergedResults({"adds"}, {"adds(2)", "adds(3)"}), 3);
  EXPECT_EQ(CountMergedResults({"adds(1)"}, {"adds(1)", "adds(1)"}), 3);
  EXPECT_EQ(CountMergedResults({"[api] logs in"}, {"[db] migrates"}), 2);
}

TEST(Merge, MatchesParametersInDifferentSyntax) {
  EXPECT_EQ(CountMergedResults({"adds(1, 'a')"}, {"adds[1,a]"}), 1);
  EXPECT_EQ(CountMergedResults({"adds", "adds"}, {"adds[1]", "adds[2]"}), 2);
  EXPECT_EQ(CountMergedResults({"adds[1]", "adds[2]"}, {"adds()", "adds()"}), 2);
}

TEST(Merge, RequiresMatchingFailureForEachDuplicateFailure) {
  const std::string ctrf = R"({"results": {"tests": [{"name": "a", "status": "failed"},
                                                     {"name": "a", "status": "passed"}]}})";
  EXPECT_EQ(ReadJobFromFiles({ctrf, "1..2\nok 1 a\nnot ok 2 a\n"}).executions.size(), 2);
  EXPECT_EQ(ReadJobFromFiles({ctrf, "1..2\nnot ok 1 a\nnot ok 2 a\n"}).executions.size(), 4);
}

}  // namespace
}  // namespace testscope::formats
