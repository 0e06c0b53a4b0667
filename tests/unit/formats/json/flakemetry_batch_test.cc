#include "formats/json/flakemetry_batch.h"

#include <gmock/gmock.h>

#include "base/format.h"
#include "base/system.h"

namespace testscope::formats {
namespace {

Result<Job> ReadSingleExecutionBatch(std::string_view members) {
  return ReadFlakemetryBatch(Format(R"({{"executions":[{{"title":"t",{}}}]}})", members));
}

TestName ReadNameWithParams(std::string_view params) {
  return ReadSingleExecutionBatch(Format(R"("status":"pass","params":{})", params))
      ->executions.at(0)
      .name;
}

TEST(FlakemetryBatch, ParsesRunBatch) {
  const Job job = *ReadFlakemetryBatch(*ReadFile("tests/unit/formats/batches/run.json"));
  EXPECT_EQ(job.details.idempotency_key, "github_actions-7-1");
  EXPECT_EQ(job.details.source.commit, "abcdef1");
  EXPECT_EQ(job.details.shard, (Shard{1, 2}));
  EXPECT_EQ(job.duration, Millis(5000));
  const Execution& execution = job.executions.at(0);
  EXPECT_EQ(execution.verdict, Verdict::kFailed);
  EXPECT_EQ(execution.attempt, 2);
  EXPECT_EQ(execution.duration, Millis(13));
  EXPECT_EQ(execution.failure, (Failure{"Error", "cut \uFFFD", ""}));
  EXPECT_EQ(execution.artifacts.at(0), (Artifact{"shot", "image/png", "a.png", "", 5}));
  EXPECT_EQ(execution.steps.at(0), (Step{.id = 1,
                                         .parent = 2,
                                         .name = "GET /",
                                         .kind = StepKind::kHttp,
                                         .status = StepStatus::kError,
                                         .attributes = {{"code", "500"}}}));
  EXPECT_EQ(execution.steps.at(1).parent, 0);
}

TEST(FlakemetryBatch, ParameterHashMatchesReporters) {
  EXPECT_EQ(ReadNameWithParams(R"({"n":2.0,"currency":"EUR"})").params_hash, "b813d8e2f98e5694");
  EXPECT_EQ(ReadNameWithParams(R"({"b":[1,2.5,"x"],"a":null})").params_hash, "cacedc786abc936f");
  EXPECT_EQ(ReadNameWithParams("{}").params_hash, "");
  EXPECT_EQ(ReadNameWithParams(R"({"ﬁ":[1e21,1e-7,0.000001,-0.0],"😀":{"b":"\n","a":[]}})").params,
            R"({"😀":{"a":[],"b":"\n"},"ﬁ":[1e+21,1e-7,0.000001,0]})");
}

TEST(FlakemetryBatch, DistinguishesVariantsWithNestedParameters) {
  EXPECT_NE(ReadNameWithParams(R"({"user":{"id":1}})").params_hash,
            ReadNameWithParams(R"({"user":{"id":2}})").params_hash);
}

TEST(FlakemetryBatch, ReportsPathOfInvalidMember) {
  EXPECT_EQ(ReadSingleExecutionBatch(R"("status":"ok")").error().message,
            "the batch: executions.0.status must be one of skip, pass, flaky, fail");
  EXPECT_EQ(ReadSingleExecutionBatch(R"("status":"pass","error":{"message":1})").error().message,
            "the batch: executions.0.error.message must be a string");
  EXPECT_THAT(ReadSingleExecutionBatch("\n?").error().message, testing::HasSubstr("line 2"));
  EXPECT_EQ(ReadFlakemetryBatch("{}").error().message, "the batch: executions must be a list");
}

}  // namespace
}  // namespace testscope::formats
