
#include <random>
#include <set>

#include "analysis/search/run_results.h"
#include "app/history/run_details.h"
#include "app/retention/deletion.h"
#include "base/format.h"
#include "base/json.h"
#include "ingest/spans/span_upload.h"
#include "model/run_state.h"
#include "otlp/traces.h"
#include "store_fixture.h"

namespace testscope::app {
namespace {

using namespace std::chrono_literals;

struct SpanSpec {
  int trace = 0;
  int id = 0;
  int parent = 0;
  std::string name;
  int64_t start_ms = 0;
  Properties attributes;
  Properties resource;
  int status = 0;
};
using SpanSpecs = std::vector<SpanSpec>;

json::array AttributesToJson(const Properties& properties) {
  return ToJsonArray(properties, [](const Property& property) {
    return json::object{{"key", property.name},
                        {"value", json::object{{"stringValue", property.value}}}};
  });
}

json::object ResourceSpanToJson(const SpanSpec& span) {
  const int64_t start = (ToEpochMillis(kFirstDay) + span.start_ms) * 1'000'000;
  const json::object body{
      {"traceId", Format("{:032x}", span.trace)},
      {"spanId", Format("{:016x}", span.id)},
      {"parentSpanId", span.parent != 0 ? Format("{:016x}", span.parent) : ""},
      {"name", span.name},
      {"startTimeUnixNano", start},
      {"endTimeUnixNano", start + int64_t{1 + span.id % 7} * 1'000'000},
      {"attributes", AttributesToJson(span.attributes)},
      {"status", json::object{{"code", span.status}, {"message", span.status == 2 ? "boom" : ""}}}};
  return {{"resource", json::object{{"attributes", AttributesToJson(span.resource)}}},
          {"scopeSpans", json::array({json::object{{"spans", json::array({json::value(body)})}}})}};
}

SpanSpec MakeCaseSpan(int id, int parent, const std::string& title, const std::string& status,
                      int attempt = 1) {
  return {
      1,
      id,
      parent,
      "test.case",
      id,
      {{"test.title", title}, {"test.status", status}, {"test.attempt", std::to_string(attempt)}},
      {},
      status == "fail" ? 2 : 1};
}

// Returns the spans of one random CI run. It has shards in one or several traces, suites, retries,
// duplicate test names, steps from another service and a moved test. The job details are on the
// resource or only on the run span.
SpanSpecs GenerateRandomRun(std::mt19937& random) {
  const int shard_count = 1 + random() % 3;
  const bool use_single_trace = random() % 2 == 0;
  const bool details_on_span = random() % 3 == 0;
  SpanSpecs spans;
  int id = 0;
  for (int shard = 1; shard <= shard_count; ++shard) {
    const int trace = use_single_trace ? 1 : shard;
    const Properties details = {{"flakemetry.project", "default"},
                                {"ci.provider", "github_actions"},
                                {"ci.run_id", "9"},
                                {"vcs.branch", "main"},
                                {"flakemetry.idempotency_key", "k"},
                                {"test.shard.index", std::to_string(shard)},
                                {"test.shard.total", std::to_string(shard_count)}};
    const Properties bare_resource = {{"service.name", "runner"}};
    const Properties resource = details_on_span ? bare_resource : details;
    const int run = ++id;
    spans.push_back(
        {trace, run, 0, "test.run", 0, details_on_span ? details : Properties(), resource});
    const int suite = ++id;
    spans.push_back({trace, suite, run, "describe", 1, {}, resource});
    for (int test = 0, test_count = 1 + random() % 5; test < test_count; ++test) {
      const std::string title =
          std::array{"renders", "logs in", "pays", "ships", "twin", "twin"}[random() % 6];
      const Properties location_attributes = {
          {"test.file_path", Format("shard{}.ts", shard)},
          {"testscope.env.browser", random() % 5 == 0 ? "firefox" : ""}};
      for (int attempt = 1, attempt_count = 1 + random() % 3; attempt <= attempt_count; ++attempt) {
        const char* status = attempt < attempt_count
                                 ? "fail"
                                 : std::array{"pass", "pass", "fail", "skip"}[random() % 4];
        SpanSpec span = MakeCaseSpan(++id, random() % 2 == 0 ? run : suite, title, status, attempt);
        span.trace = trace;
        span.resource = resource;
        span.attributes.insert(span.attributes.end(), location_attributes.begin(),
                               location_attributes.end());
        spans.push_back(span);
        for (int remaining_steps = random() % 4; remaining_steps > 0; --remaining_steps, ++id) {
          spans.push_back({trace,
                           id + 1,
                           random() % 2 == 0 ? span.id : id,
                           "GET",
                           id,
                           {{"http.method", "GET"}},
                           {{"service.name", "shop"}}});
        }
      }
    }
  }
  spans.push_back({77, 1, 0, "unrelated", 0});
  return spans;
}

std::string DescribeFailure(const Failure& failure) {
  return testing::PrintToString(std::tuple(failure.type, failure.message, failure.stack));
}

// Returns the values of a run that the API shows, except for the ids of the run and its jobs.
std::string DescribeRun(const Run& run, const std::vector<JobSummary>& jobs, Instant now) {
  const auto get_counts = [](const Counts& counts) {
    return std::tuple(counts.passed, counts.failed, counts.skipped, counts.flaky);
  };
  const Source& source = run.source;
  std::string text = testing::PrintToString(
      std::tuple(GetEnumName(GetRunState(run, now)), run.cycle, run.environment, source.commit,
                 source.head_commit, source.branch, source.base_branch, source.pull_request,
                 source.provider, source.ci_run_id, source.attempt, source.url, source.trigger,
                 source.local, FormatInstant(run.start), run.wall_time.count(), run.ci_time.count(),
                 get_counts(run.counts), run.complete(), run.crashed, run.partial));
  for (const Stage& stage : run.stages) {
    text += testing::PrintToString(
        std::tuple(stage.name, stage.wall_time.count(), stage.shard_total, stage.missing_shards));
  }
  for (const JobSummary& summary : jobs) {
    const Job& job = summary.job;
    text += testing::PrintToString(
        std::tuple(job.details.stage, job.details.shard.index, job.details.shard.total,
                   ToUnderlying(summary.status), summary.crashed, FormatInstant(*job.start),
                   job.duration->count(), job.exit_code, job.command, get_counts(summary.counts)));
    for (const Failure& error : job.errors) text += DescribeFailure(error);
  }
  return text;
}

// Returns the values of an attempt that the API shows, except for the id of its job.
std::string DescribeAttempt(const AttemptDetail& attempt) {
  const Execution& execution = attempt.execution;
  std::string text =
      testing::PrintToString(std::tuple(attempt.number, GetVerdictName(execution.verdict),
                                        execution.duration.count(), execution.output));
  if (execution.failure) text += DescribeFailure(*execution.failure);
  for (const Artifact& artifact : execution.artifacts) {
    text += testing::PrintToString(std::tuple(artifact.name, artifact.content_type, artifact.path,
                                              artifact.key, artifact.size_bytes));
  }
  for (const Step& step : execution.steps) {
    text += testing::PrintToString(std::tuple(
        step.id, step.parent, step.name, ToUnderlying(step.kind), ToUnderlying(step.status),
        step.start.transform(FormatInstant), step.duration.count()));
    for (const Property& attribute : step.attributes)
      text += testing::PrintToString(std::tuple(attribute.name, attribute.value));
    if (step.failure) text += DescribeFailure(*step.failure);
  }
  return text;
}

class SpansTest : public testing::Test {
 protected:
  SpansTest() { ResetService(); }

  void ResetService() {
    service_ = Application::Open({}, [this] { return now_; }).value();
  }

  ingest::SpanReceipt SendSpans(const SpanSpecs& spans) {
    const std::string body =
        SerializeJson(json::object{{"resourceSpans", ToJsonArray(spans, ResourceSpanToJson)}});
    return service_->result_writer()
        .SubmitSpans(ingest::ReadSpans(otlp::DecodeTraces(body, otlp::Encoding::kJson).value(), ""))
        .value();
  }

  void FinalizeIdleTraces() {
    now_ += 25h;
    ASSERT_TRUE(service_->result_writer().FinalizeIdleTraces());
  }

  int64_t CountRows(const std::string& table) {
    const auto db = service_->database().BeginRead().value();
    return db->QueryInteger("SELECT COUNT(*) FROM " + table).value().value();
  }

  testscope::Run GetOnlyRun() {
    const auto view = service_->projects().OpenView("").value();
    EXPECT_EQ(view->runs().size(), 1);
    return *view->runs().back();
  }

  // Returns a description of all readable history, without store-assigned ids.
  std::multiset<std::string> DescribeHistory() {
    std::multiset<std::string> descriptions;
    const auto view = service_->projects().OpenView("").value();
    const auto format_name = [&](FingerprintId id) {
      const TestName& test = view->catalog().fingerprint(id).name;
      return test.file_path + " " + FormatDisplayName(test);
    };
    for (const Link& link : view->catalog().links())
      descriptions.insert(format_name(link.previous) + " -> " + format_name(link.next));
    for (const testscope::Run* run : view->runs()) {
      descriptions.insert(DescribeRun(*run, LoadJobs(*view, *run).value(), now_));
      Results results;
      EXPECT_TRUE(view->ReadResults(*run, results));
      auto attempts = LoadAttempts(*view, *run, results.fingerprint).value();
      for (size_t index = 0; index < results.size(); ++index) {
        const auto result = analysis::GetTestResult(results, index);
        std::string line =
            Format("{} {} {} {} {}", run->environment, format_name(result.fingerprint),
                   GetVerdictName(result.verdict), result.duration.count(), result.message);
        for (const AttemptDetail& attempt : attempts[result.fingerprint])
          line += DescribeAttempt(attempt);
        descriptions.insert(line);
      }
    }
    return descriptions;
  }

  Instant now_ = kFirstDay;
  std::unique_ptr<Application> service_;
};

TEST_F(SpansTest, HistoryIsIndependentOfBatchingOrderAndDuplicates) {
  const Job earlier_job =
      MakeJob(-1, {"old.ts/renders", "shard1.ts/logs in quickly", "shard1.ts/pays"});
  for (int seed = 0; seed < 120; ++seed) {
    std::mt19937 random(seed);
    SpanSpecs spans = GenerateRandomRun(random);
    ResetService();
    ASSERT_TRUE(service_->result_writer().SubmitJob(earlier_job));
    ASSERT_EQ(SendSpans(spans).rejected_spans, 0);
    const auto expected = DescribeHistory();

    ResetService();
    ASSERT_TRUE(service_->result_writer().SubmitJob(earlier_job));
    for (size_t duplicate_count = random() % spans.size(); duplicate_count > 0; --duplicate_count)
      spans.push_back(spans[random() % spans.size()]);
    std::ranges::shuffle(spans, random);
    for (size_t sent_count = 0, batch_size = 0; sent_count < spans.size();
         sent_count += batch_size) {
      batch_size = std::min<size_t>(1 + random() % 8, spans.size() - sent_count);
      SendSpans({spans.begin() + sent_count, spans.begin() + sent_count + batch_size});
      ASSERT_TRUE(random() % 2 == 0 || service_->projects().ListProjects());  // Interleaves a read.
    }
    ASSERT_EQ(DescribeHistory(), expected) << "seed " << seed;

    for (SpanSpec& span : spans) span.trace += 100;
    SendSpans(spans);
    ASSERT_EQ(DescribeHistory(), expected) << "with fresh ids, seed " << seed;
    FinalizeIdleTraces();
    for (SpanSpec& span : spans) span.trace -= 100;
    SendSpans(spans);
    ASSERT_EQ(DescribeHistory(), expected) << "after settling, seed " << seed;
  }
}

// Returns one job that is large enough for its run to be updated from totals and result pages. The
// spans are in the order of an SDK: steps before their case, and the run span last.
SpanSpecs GenerateLargeJob(std::mt19937& random, bool has_two_environments) {
  const Properties resource = {{"ci.run_id", "9"}, {"vcs.branch", "main"}};
  SpanSpecs spans;
  int id = 1;
  for (int test = 0; test < 640; ++test) {
    const std::string title = Format("t{}", random() % 20 == 0 ? random() % 8 : test);
    const char* browser = has_two_environments && random() % 5 == 0 ? "firefox" : "";
    const int attempt_count = random() % 10 == 0 ? 2 : 1;
    for (int attempt = 1; attempt <= attempt_count; ++attempt) {
      const bool fails = attempt < attempt_count || (test > 500 && random() % 40 == 0);
      SpanSpec span = MakeCaseSpan(++id, 1, title, fails ? "fail" : "pass", attempt);
      span.resource = resource;
      span.attributes.push_back({"testscope.env.browser", browser});
      span.attributes.push_back({"testscope.output", Format("output {}", id)});
      if (random() % 10 == 0) spans.push_back({1, ++id, span.id, "click", span.start_ms});
      spans.push_back(std::move(span));
    }
  }
  spans.push_back({1, 1, 0, "test.run", 0, {}, resource});
  return spans;
}

TEST_F(SpansTest, LargeJobIsIndependentOfBatchingBeforeAndAfterItEnds) {
  for (int seed = 0; seed < 4; ++seed) {
    std::mt19937 random(seed);
    SpanSpecs spans = GenerateLargeJob(random, seed % 2 == 1);
    if (seed >= 2) std::shuffle(spans.begin(), spans.end() - 1, random);
    ResetService();
    SendSpans({spans.begin(), spans.end() - 1});
    const auto expected_unfinished = DescribeHistory();
    ResetService();
    SendSpans(spans);
    const auto expected = DescribeHistory();

    ResetService();
    for (const auto batch : std::span(spans).first(spans.size() - 1) | std::views::chunk(45))
      SendSpans({batch.begin(), batch.end()});
    ASSERT_EQ(DescribeHistory(), expected_unfinished) << "seed " << seed;
    ASSERT_GT(CountRows("run_totals"), 0);
    SendSpans({spans.back()});
    ASSERT_EQ(DescribeHistory(), expected) << "seed " << seed;
    FinalizeIdleTraces();
    ASSERT_EQ(DescribeHistory(), expected) << "after finalizing, seed " << seed;
    EXPECT_EQ(CountRows("jobs"), 1 + seed % 2);
    EXPECT_EQ(CountRows("waiting_spans") + CountRows("run_result_pages"), 0);
  }
}

TEST_F(SpansTest, RunKeepsItsIdWhenRunSpanSuppliesDetails) {
  SendSpans({MakeCaseSpan(2, 1, "a", "pass")});
  const RunId id = GetOnlyRun().id;
  SendSpans({{1, 1, 0, "test.run", 0, {{"ci.run_id", "9"}, {"vcs.branch", "main"}}}});
  EXPECT_EQ(GetOnlyRun().id, id);
  EXPECT_EQ(GetOnlyRun().source.branch, "main");
}

TEST_F(SpansTest, ResentSpansRestoreDeletedRun) {
  const SpanSpecs spans = {MakeCaseSpan(2, 1, "a", "fail"), {1, 1, 0, "test.run"}};
  for (const SpanSpec& span : spans) SendSpans({span});
  HistoryDeleter deleter(service_->database(), service_->write_queue(), service_->projects(),
                         service_->artifact_storage());
  ASSERT_TRUE(deleter.DeleteRun("", GetOnlyRun().id, now_));
  for (const SpanSpec& span : spans) SendSpans({span});
  EXPECT_TRUE(GetOnlyRun().counts == (Counts{.failed = 1}));
}

TEST_F(SpansTest, CorruptTraceBlocksNoOtherTraceAndIsKept) {
  for (const int trace : {1, 2}) {
    SpanSpecs spans = {MakeCaseSpan(2, 1, "a", "pass"), {1, 3, 2, "click"}};
    for (SpanSpec& span : spans) span.trace = trace;
    SendSpans(spans);
  }
  ASSERT_TRUE(service_->database().Write([](store::Connection& db) {
    return db.Execute("UPDATE waiting_spans SET spans = $1 WHERE trace = $2",
                      {store::Blob{"damaged"}, Format("{:032x}", 1)});
  }));
  now_ += 25h;
  const Status status = service_->result_writer().FinalizeIdleTraces();
  ASSERT_FALSE(status);
  EXPECT_TRUE(status.error().message.starts_with(Format("trace {:032x}: ", 1)));
  EXPECT_EQ(CountRows("traces"), 1);
  EXPECT_EQ(CountRows("waiting_spans"), 1);
  EXPECT_EQ(service_->projects().OpenView("").value()->runs().size(), 2);
  EXPECT_TRUE(service_->result_writer().FinalizeIdleTraces());  // The next try is a day later.
}

TEST_F(SpansTest, JobIsRunningUntilRunSpanArrives) {
  SendSpans({MakeCaseSpan(2, 1, "a", "pass")});
  const auto running = GetOnlyRun();
  EXPECT_EQ(GetRunState(running, now_ + 59min), RunState::kRunning);
  EXPECT_EQ(GetRunState(running, now_ + 60min), RunState::kInterrupted);
  FinalizeIdleTraces();
  SendSpans({{1, 1, 0, "test.run"}});
  EXPECT_EQ(GetOnlyRun().id, running.id);
  EXPECT_EQ(GetOnlyRun().status, RunStatus::kPassed);
}

TEST_F(SpansTest, AddsLateCaseToFinalizedJob) {
  SendSpans({{1, 1, 0, "test.run"}, MakeCaseSpan(2, 1, "a", "pass")});
  FinalizeIdleTraces();
  SendSpans({MakeCaseSpan(3, 1, "b", "fail"), MakeCaseSpan(2, 1, "a", "pass")});
  EXPECT_TRUE(GetOnlyRun().counts == (Counts{.passed = 1, .failed = 1}));
}

TEST_F(SpansTest, RejectsOnlyTheInvalidCase) {
  const auto receipt = SendSpans(
      {{1, 1, 0, "test.run"}, MakeCaseSpan(2, 1, "a", "pass"), MakeCaseSpan(3, 1, "b", "maybe")});
  EXPECT_EQ(receipt.rejected_spans, 1);
  EXPECT_TRUE(
      receipt.message.starts_with("span 0000000000000003 (test.case): test.status is \"maybe\""));
  EXPECT_EQ(GetOnlyRun().counts.tests(), 1);
}

TEST_F(SpansTest, SeparatesParameterVariantsWithSameFingerprint) {
  SpanSpecs spans = {
      MakeCaseSpan(2, 1, "a", "fail"), MakeCaseSpan(3, 1, "a", "pass", 2), {1, 1, 0, "test.run"}};
  for (SpanSpec& span : spans) {
    span.attributes.push_back({"test.identity.fingerprint", "same"});
    span.attributes.push_back({"test.params_hash", std::to_string(span.id)});
  }
  SendSpans(spans);
  EXPECT_TRUE(GetOnlyRun().counts == (Counts{.passed = 1, .failed = 1}));
}

TEST_F(SpansTest, RootSpanFinishesThirdPartyTrace) {
  SendSpans(
      {{1, 3, 2, "TestAdd", 5, {{"tests.case.status", "error"}, {"tests.case.duration", "1500"}}},
       {1, 4, 2, "x", 5, {{"test.case.name", "Cart.adds"}, {"test.case.result.status", "pass"}}},
       {1, 2, 1, "suite"}});
  EXPECT_TRUE(GetOnlyRun().failed_unfinished);
  SendSpans({{1, 1, 0, "junit2otlp"}});
  EXPECT_EQ(GetOnlyRun().status, RunStatus::kFailed);
  EXPECT_TRUE(GetOnlyRun().counts == (Counts{.passed = 1, .failed = 1}));
}

TEST_F(SpansTest, IgnoresApplicationSpansAndHandlesParentCycles) {
  SendSpans({{1, 1, 0, "GET /"}, {1, 2, 3, "loop"}, {1, 3, 2, "loop"}});
  EXPECT_TRUE(service_->projects().ListProjects().value().empty());
  FinalizeIdleTraces();
  EXPECT_EQ(CountRows("waiting_spans"), 0);
  SendSpans({MakeCaseSpan(4, 2, "a", "pass"),
             {1, 2, 3, "loop"},
             {1, 3, 2, "loop"},
             MakeCaseSpan(5, 5, "b", "pass")});
  EXPECT_EQ(GetOnlyRun().counts.tests(), 2);
}

}  // namespace
}  // namespace testscope::app
