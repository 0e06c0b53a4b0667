// Checks that ingest and the analyses reach the same, correct answer to each rule that both apply.

#include <gmock/gmock.h>

#include "analysis/core/run_rules.h"
#include "analysis/core/timeline.h"
#include "analysis/search/run_search.h"
#include "store/tables/quarantines.h"
#include "store_fixture.h"

namespace testscope::app {
namespace {

using testing::ElementsAre;

class SharedRulesTest : public StoreTest {
 protected:
  void SubmitOnBranch(int ci_run_number, const std::string& branch, bool local) {
    Job job = MakeJob(ci_run_number, {"a/x"});
    job.details.source.branch = branch;
    job.details.source.local = local;
    SubmitJob(job);
  }

  void SubmitTests(int ci_run_number, int test_count) {
    SubmitJob(AddFillerTests(MakeJob(ci_run_number, {}), test_count));
  }

  static Job MoveToMergeQueue(Job job) {
    Source& source = job.details.source;
    source.branch = "gh-readonly-queue/main/" + source.ci_run_id;
    source.base_branch = "main";
    return job;
  }

  static analysis::Timeline BuildTimeline(const History& history, bool include_local_runs = false) {
    analysis::DigestCache cache(0);
    analysis::Query query = analysis::MakeLast30DaysQuery(history.runs().back()->start);
    query.include_local_runs = include_local_runs;
    return analysis::MakeTimeline(history, query, cache).value();
  }

  void ExpectDefaultBranch(const std::string& expected) {
    const auto view = service_->projects().OpenView("").value();
    EXPECT_EQ(store::ReadDefaultBranch(view->db(), view->project()).value(), expected);
    EXPECT_EQ(BuildTimeline(*view).trunk, expected);
    EXPECT_EQ(BuildTimeline(*view, /*include_local_runs=*/true).trunk, expected);
  }

  // Returns one letter per run, P for partial and F for full, if ingest and the report agree.
  std::string GetPartialFlags() {
    const auto view = service_->projects().OpenView("").value();
    std::string flags;
    for (const analysis::Entry& entry : BuildTimeline(*view).entries) {
      const bool agree = !entry.on_trunk || entry.partial == entry.run->partial;
      flags += !agree ? '?' : entry.run->partial ? 'P' : 'F';
    }
    return flags;
  }
};

TEST_F(SharedRulesTest, LocalRunsChooseDefaultBranchOnlyWithoutCiRuns) {
  SubmitOnBranch(1, "main", /*local=*/true);
  ExpectDefaultBranch("main");
  SubmitOnBranch(2, "", /*local=*/false);
  ExpectDefaultBranch("");
  SubmitOnBranch(3, "develop", /*local=*/false);
  SubmitOnBranch(4, "main", /*local=*/true);
  ExpectDefaultBranch("develop");
}

TEST_F(SharedRulesTest, PassedMergeQueueRunDefinesKnownTests) {
  SubmitJob(MoveToMergeQueue(AddFillerTests(MakeJob(1, {}), 100)));
  SubmitTests(2, 10);
  EXPECT_EQ(GetPartialFlags(), "FP");
}

TEST_F(SharedRulesTest, FailedMergeQueueRunDoesNotCountForItsTarget) {
  SubmitJob(MoveToMergeQueue(AddFillerTests(MakeJob(1, {"!a/x"}), 100)));
  SubmitTests(2, 10);
  EXPECT_EQ(GetPartialFlags(), "FF");
}

TEST_F(SharedRulesTest, PassedMergeQueueRunIsListedAndIsBaseline) {
  SubmitJob(MoveToMergeQueue(MakeJob(1, {"a/x"})));
  SubmitJob(MoveToMergeQueue(MakeJob(2, {"!a/x"})));
  SubmitJob(MakeJob(3, {"a/x"}));
  const auto view = service_->projects().OpenView("").value();
  const auto runs = view->runs();
  EXPECT_THAT(analysis::SearchRuns(*view, {.default_branch = true}, kFirstDay),
              ElementsAre(runs[2], runs[0]));
  EXPECT_EQ(analysis::FindBaselineRun(*view, *runs[2]), runs[0]);
}

TEST_F(SharedRulesTest, LateFullRunMakesAllLaterSubsetsPartial) {
  SubmitTests(2, 10);
  SubmitTests(3, 11);
  SubmitTests(4, 12);
  SubmitTests(1, 100);
  EXPECT_EQ(GetPartialFlags(), "FPPP");
}

TEST_F(SharedRulesTest, ThirdRunWithoutSameTestsRemovesThem) {
  for (int number = 0; const int test_count : {100, 50, 50, 50, 50})
    SubmitTests(++number, test_count);
  EXPECT_EQ(GetPartialFlags(), "FPPFF");
}

TEST_F(SharedRulesTest, FurtherAbsentTestRestartsStreak) {
  for (int number = 0; const int test_count : {100, 50, 49, 49, 49})
    SubmitTests(++number, test_count);
  EXPECT_EQ(GetPartialFlags(), "FPPPF");
}

TEST_F(SharedRulesTest, LaneThatRunsSubsetsRemovesNothing) {
  for (int number = 0; const int test_count : {100, 50, 100, 50, 50, 50, 50})
    SubmitTests(++number, test_count);
  EXPECT_EQ(GetPartialFlags(), "FPFPPPP");
}

TEST_F(SharedRulesTest, DeclaredPartialRunShowsThatLaneRunsSubsets) {
  Job job = AddFillerTests(MakeJob(0, {}), 5);
  job.details.suite_scope = SuiteScope::kPartial;
  SubmitJob(job);
  for (int number = 0; const int test_count : {100, 50, 50, 50}) SubmitTests(++number, test_count);
  EXPECT_EQ(GetPartialFlags(), "PFPPP");
}

TEST_F(SharedRulesTest, ReturningTestsUndoRemoval) {
  for (int number = 0; const int test_count : {100, 50, 50, 50, 100, 50, 50, 50})
    SubmitTests(++number, test_count);
  EXPECT_EQ(GetPartialFlags(), "FPPFFPPP");
}

TEST_F(SharedRulesTest, FailedRunsThatStopEarlyRemoveNothing) {
  SubmitJob(AddFillerTests(MakeJob(1, {"a/x"}), 100));
  for (int number = 2; number <= 5; ++number) SubmitJob(MakeJob(number, {"!a/x"}));
  EXPECT_EQ(GetPartialFlags(), "FPPPP");
}

TEST_F(SharedRulesTest, QuarantineAppliesAsOfRunStart) {
  SubmitJob(MakeJob(1, {"a/x"}));
  const Job first_job = MakeJob(2, {"b/y"});
  SubmitJob(first_job);
  ASSERT_TRUE(service_->database().Write([&](store::Connection& db) -> Status {
    TRY(store::AddQuarantine(db, ProjectId{1},
                             {.fingerprint = FingerprintId{1},
                              .started_at = *first_job.start + std::chrono::minutes(1)}));
    return {};
  }));
  Job second_job = MakeJob(2, {"!a/x"});
  *second_job.start += std::chrono::minutes(2);
  EXPECT_EQ(SubmitJob(second_job).quarantined_count, 0);
  EXPECT_EQ(LoadRuns().at(1).status, RunStatus::kFailed);

  Job unfinished_job = MakeJob(3, {"!a/x"});
  unfinished_job.details.shard = {1, 2};
  EXPECT_EQ(SubmitJob(unfinished_job).quarantined_count, 1);
  EXPECT_EQ(LoadRuns().at(2).status, RunStatus::kUnfinished);
}

TEST_F(SharedRulesTest, UnfinishedRunWithFailedTestIsFailedButNotComplete) {
  Job job = MakeJob(1, {"!a/x"});
  job.details.shard = {1, 2};
  SubmitJob(job);
  EXPECT_EQ(LoadRuns().at(0).status, RunStatus::kFailed);
  EXPECT_FALSE(LoadRuns().at(0).complete());
}

}  // namespace
}  // namespace testscope::app
