#include "analysis/search/reruns.h"

#include "analysis/search/run_comparison.h"
#include "analysis/search/run_search.h"
#include "store_fixture.h"

namespace testscope::app {
namespace {

class RerunsTest : public StoreTest {
 protected:
  RunId SubmitAttempt(int ci_run_number, uint32_t attempt, int start_hour,
                      const std::vector<std::string>& tests) {
    Job job = MakeJob(ci_run_number, tests);
    job.details.source.attempt = attempt;
    job.start = kFirstDay + std::chrono::hours(start_hour);
    return SubmitJob(job).run;
  }

  RunId FindBaselineId(RunId id) {
    const auto view = service_->projects().OpenView("").value();
    const auto* baseline = analysis::FindBaselineRun(*view, *view->FindRun(id).value());
    return baseline != nullptr ? baseline->id : RunId{};
  }

  analysis::RunComparison CompareWithBaseline(RunId id) {
    const RunId baseline_id = FindBaselineId(id);
    const auto view = service_->projects().OpenView("").value();
    return analysis::CompareRuns(*view, *view->FindRun(baseline_id).value(),
                                 *view->FindRun(id).value())
        .value();
  }
};

TEST_F(RerunsTest, BaselineHasItsRerunsApplied) {
  SubmitAttempt(1, 1, 1, {"!a/x", "a/y", "a/z"});
  const RunId rerun = SubmitAttempt(1, 2, 2, {"a/x"});
  const RunId run = SubmitAttempt(2, 1, 3, {"!a/x", "a/y", "b/new"});
  EXPECT_EQ(FindBaselineId(run), rerun);
  const auto comparison = CompareWithBaseline(run);
  EXPECT_EQ(comparison.newly_failing.size(), 1);
  EXPECT_TRUE(comparison.still_failing.empty());
  EXPECT_EQ(comparison.added.size(), 1);
  EXPECT_EQ(comparison.removed.size(), 1);
}

TEST_F(RerunsTest, BaselineIsLatestEarlierCiRun) {
  SubmitAttempt(1, 1, 1, {"!a/x"});
  const RunId second = SubmitAttempt(2, 1, 2, {"a/x"});
  const RunId late_rerun = SubmitAttempt(1, 2, 3, {"a/x"});
  SubmitAttempt(3, 1, 4, {"!a/x"});
  EXPECT_EQ(FindBaselineId(SubmitAttempt(3, 2, 5, {"a/x"})), second);
  EXPECT_EQ(FindBaselineId(late_rerun), RunId{});
}

TEST_F(RerunsTest, FailedRerunNamesInheritedFailures) {
  SubmitAttempt(1, 1, 1, {"a/x", "a/y"});
  const RunId first_attempt = SubmitAttempt(2, 1, 2, {"!a/x", "!a/y"});
  const RunId rerun = SubmitAttempt(2, 2, 3, {"a/x"});
  EXPECT_EQ(CompareWithBaseline(rerun).newly_failing.size(), 1);
  const auto view = service_->projects().OpenView("").value();
  const auto failures =
      analysis::ListInheritedFailures(*view, *view->FindRun(rerun).value()).value();
  ASSERT_EQ(failures.size(), 1);
  EXPECT_EQ(failures[0].run->id, first_attempt);
  EXPECT_EQ(view->catalog().fingerprint(failures[0].result.fingerprint).name.title, "y");
}

TEST_F(RerunsTest, ComparisonListsInferredLinks) {
  SubmitAttempt(1, 1, 1, {"a/logs in", "a/moves", "a/same"});
  const RunId run = SubmitAttempt(2, 1, 2, {"a/logs in fast", "b/moves", "a/same"});
  const auto comparison = CompareWithBaseline(run);
  ASSERT_EQ(comparison.renamed.size(), 2);
  EXPECT_EQ(comparison.renamed[0].before, FingerprintId{1});
  EXPECT_EQ(comparison.renamed[0].after, FingerprintId{4});
}

}  // namespace
}  // namespace testscope::app
