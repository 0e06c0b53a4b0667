#include <thread>

#include "store_fixture.h"

namespace testscope::app {
namespace {

using namespace std::chrono_literals;
using RunsTest = StoreTest;

Job AssignShard(Job job, Shard shard, uint32_t attempt = 1) {
  job.details.shard = shard;
  job.details.source.attempt = attempt;
  *job.start += (attempt - 1) * 10min + (shard.index - 1) * 10s;
  return job;
}

TEST_F(RunsTest, CountsTestsByTheirFinalVerdict) {
  const auto receipt =
      SubmitJob(MakeJob(1, {"a/ok", "!a/retried", "+a/retried", "~a/flaky", "-a/skip", "!a/always",
                            "+!a/always", "!a/cut short", "+-a/cut short", "a/twin", "!a/twin"}));
  const Counts expected{.passed = 2, .failed = 3, .skipped = 1, .flaky = 2};
  EXPECT_TRUE(receipt.counts == expected);
  EXPECT_TRUE(LoadRuns().at(0).counts == expected);
}

TEST_F(RunsTest, RunPassesAfterRetryButFailsAfterCrash) {
  SubmitJob(MakeJob(1, {"!a/x", "+a/x"}));
  Job crashed = MakeJob(2, {"a/x"});
  crashed.exit_code = 137;
  EXPECT_TRUE(SubmitJob(crashed).failed);
  EXPECT_EQ(LoadRuns().at(0).status, RunStatus::kPassed);
  EXPECT_EQ(LoadRuns().at(1).status, RunStatus::kFailed);
}

TEST_F(RunsTest, MergesShardsAndListsMissingShards) {
  SubmitJob(AssignShard(MakeJob(1, {"!a/x", "a/shared"}), {3, 3}));
  SubmitJob(AssignShard(MakeJob(1, {"b/y", "!a/shared"}), {1, 3}));
  EXPECT_FALSE(LoadRuns().at(0).complete());
  EXPECT_EQ(LoadRuns().at(0).stages.at(0).missing_shards, std::vector<uint32_t>{2});

  SubmitJob(AssignShard(MakeJob(1, {"c/z"}), {2, 3}));
  ASSERT_EQ(LoadRuns().size(), 1);
  const auto run = LoadRuns()[0];
  EXPECT_EQ(run.status, RunStatus::kFailed);
  EXPECT_TRUE(run.counts == (Counts{.passed = 2, .failed = 2}));
  EXPECT_EQ(run.wall_time, 80s);
  EXPECT_EQ(run.ci_time, 3min);
}

TEST_F(RunsTest, MergesRerunWithEarlierAttemptsInAnyUploadOrder) {
  SubmitJob(AssignShard(MakeJob(1, {"a/x"}), {1, 3}, 2));
  SubmitJob(AssignShard(MakeJob(1, {"b/y"}), {2, 3}, 3));
  SubmitJob(AssignShard(MakeJob(1, {"!a/x"}), {1, 3}));
  SubmitJob(AssignShard(MakeJob(1, {"!b/y"}), {2, 3}));
  SubmitJob(AssignShard(MakeJob(1, {"c/z"}), {3, 3}));
  const auto runs = LoadRuns();
  ASSERT_EQ(runs.size(), 3);
  EXPECT_EQ(runs[0].status, RunStatus::kFailed);
  EXPECT_EQ(runs[1].status, RunStatus::kFailed);
  EXPECT_EQ(runs[2].status, RunStatus::kPassed);
  EXPECT_EQ(runs[2].counts.tests(), 1);
  EXPECT_TRUE(runs[2].partial_rerun && runs[2].partial && !runs[0].partial);
}

TEST_F(RunsTest, PartialRerunPreservesOtherFailures) {
  SubmitJob(MakeJob(1, {"!a/x", "!a/y"}));
  Job rerun = MakeJob(1, {"a/x"});
  rerun.details.source.attempt = 2;
  SubmitJob(rerun);
  EXPECT_EQ(LoadRuns().at(1).status, RunStatus::kFailed);
}

TEST_F(RunsTest, RerunPreservesFailureOfOtherJobWithSameName) {
  SubmitJob(MakeJob(1, {"!a/x"}));
  SubmitJob(MakeJob(1, {"!b/y"}));
  Job rerun = MakeJob(1, {"a/x", "a/z"});
  rerun.details.source.attempt = 2;
  SubmitJob(rerun);
  EXPECT_EQ(LoadRuns().at(1).status, RunStatus::kFailed);
}

TEST_F(RunsTest, FullRerunClearsSyntheticFailure) {
  Job rerun = MakeJob(1, {"a/x", "a/y"});
  rerun.details.idempotency_key = "gh-1-2-shard1";
  SubmitJob(MakeJob(1, {"!a/initializationError"}));
  SubmitJob(rerun);
  EXPECT_EQ(LoadRuns().at(1).source.attempt, 2);
  EXPECT_EQ(LoadRuns().at(1).status, RunStatus::kPassed);
  EXPECT_FALSE(LoadRuns().at(1).partial_rerun);
}

TEST_F(RunsTest, RetriedGitLabJobBecomesNextAttempt) {
  for (const auto& [id, test] : {std::pair("99", "!a/x"), {"99", "b/y"}, {"100", "a/x"}}) {
    Job job = MakeJob(1, {test});
    job.details.ci_job_id = id;
    SubmitJob(job);
  }
  ASSERT_EQ(LoadRuns().size(), 2);
  EXPECT_EQ(LoadRuns()[0].counts.tests(), 2);
  EXPECT_EQ(LoadRuns()[1].source.attempt, 2);
}

TEST_F(RunsTest, JobWithTwoBrowsersCreatesTwoRuns) {
  Job job = MakeJob(1, {"a/x", "!a/x"});
  job.details.environment = "os=linux";
  job.exit_code = 1;
  job.executions[0].environment = "browser=chrome";
  job.executions[1].environment = "browser=firefox";
  job.executions[1].duration = 30ms;
  SubmitJob(job);
  const auto runs = LoadRuns();
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(runs[0].environment, "browser=chrome, os=linux");
  EXPECT_EQ(runs[0].status, RunStatus::kPassed);
  EXPECT_EQ(runs[1].status, RunStatus::kFailed);
  EXPECT_EQ(runs[0].ci_time, 15s);
  EXPECT_EQ(runs[1].ci_time, 45s);
}

TEST_F(RunsTest, ShardCountsAsReceivedForOtherBrowsers) {
  const auto submit = [&](uint32_t index, const char* browser, const char* os) {
    Job job = AssignShard(MakeJob(1, {"a/x"}), {index, 2});
    job.executions[0].environment = browser;
    job.details.environment = os;
    SubmitJob(job);
  };
  submit(1, "browser=chrome", "os=linux");
  submit(2, "browser=firefox", "os=windows");
  for (const auto& run : LoadRuns()) EXPECT_EQ(run.status, RunStatus::kUnfinished);
  submit(2, "browser=firefox", "os=linux");
  for (const auto& run : LoadRuns()) EXPECT_EQ(run.complete(), run.environment.contains("linux"));
}

TEST_F(RunsTest, StoresDifferentJobWithReusedIdempotencyKey) {
  Job first = MakeJob(1, {"a/x", "a/y"});
  Job second = MakeJob(1, {"b/z"});
  first.details.idempotency_key = second.details.idempotency_key = "one-key";
  EXPECT_FALSE(SubmitJob(first).deduplicated);
  EXPECT_FALSE(SubmitJob(second).deduplicated);
  std::ranges::reverse(first.executions);
  EXPECT_TRUE(SubmitJob(first).deduplicated);
  EXPECT_EQ(LoadRuns().at(0).ci_time, 2min);
}

TEST_F(RunsTest, DetectsPartialRunsFromKnownTestCount) {
  const std::vector<std::pair<int, int>> hours_and_tests = {{0, 300}, {1, 270}, {2, 5},
                                                            {3, 242}, {4, 243}, {800, 5}};
  for (const auto& [hour, tests] : hours_and_tests)
    SubmitJob(AddFillerTests(MakeJob(hour, {}), tests));
  std::vector<bool> partial;
  for (const auto& run : LoadRuns()) partial.push_back(run.partial);
  EXPECT_EQ(partial, (std::vector{false, false, true, true, false, false}));
}

TEST_F(RunsTest, RejectsWholeBatchWithInvalidJob) {
  const auto result = service_->result_writer().SubmitJobs(
      {MakeJob(1, {"a/x"}), AssignShard(MakeJob(2, {"a/x"}), {3, 2})});
  EXPECT_TRUE(result.error().message.contains("invalid shard 3 of 2"));
  EXPECT_TRUE(LoadRuns().empty());
}

TEST_F(RunsTest, RecoversFromFailureDuringWrite) {
  const auto run_script = [&](const char* sql) {
    return service_->database().Write([&](store::Connection& db) { return db.RunScript(sql); });
  };
  ASSERT_TRUE(run_script(
      "CREATE TRIGGER fault BEFORE INSERT ON run_results BEGIN SELECT RAISE(ABORT, 'disk'); END"));
  EXPECT_EQ(service_->result_writer().SubmitJob(MakeJob(1, {"a/x"})).error().kind,
            ErrorKind::kUnavailable);
  ASSERT_TRUE(run_script("DROP TRIGGER fault"));
  EXPECT_FALSE(SubmitJob(MakeJob(1, {"a/x"})).deduplicated);
  EXPECT_EQ(service_->projects().OpenView("").value()->catalog().test(TestId{1}).name.title, "x");
}

TEST_F(RunsTest, DeduplicatesConcurrentUploads) {
  {
    std::vector<std::jthread> threads(4);
    for (auto& thread : threads) {
      thread = std::jthread([&] {
        for (int number = 0; number < 20; ++number) SubmitJob(MakeJob(number, {"a/x"}));
      });
    }
  }
  EXPECT_EQ(LoadRuns().size(), 20);
  for (const auto& run : LoadRuns()) EXPECT_EQ(run.ci_time, 1min);
}

}  // namespace
}  // namespace testscope::app
