#include "api/operations/tests.h"

#include <utility>

#include "analysis/search/result_series.h"
#include "analysis/search/test_search.h"
#include "analysis/suite/suite.h"
#include "api/convert/analysis_query.h"
#include "api/convert/attempt.h"
#include "api/core/registry.h"
#include "api/types/run.h"
#include "app/core/application.h"
#include "app/history/test_history.h"
#include "app/reports/reports.h"

namespace testscope::api {
namespace {

analysis::Query MakeTestHistoryQuery(const TestHistoryWindow& window,
                                     std::vector<std::string> cycles, Instant now) {
  analysis::Query query = analysis::MakeLast30DaysQuery(window.until.value_or(now));
  query.cycles = std::move(cycles);
  query.include_local_runs = window.local;
  return query;
}

analysis::TestOrder ToTestOrder(TestSort sort) {
  switch (sort) {
    case TestSort::kId:
      return analysis::TestOrder::kById;
    case TestSort::kDuration:
      return analysis::TestOrder::kByDuration;
    case TestSort::kFailures:
      return analysis::TestOrder::kByFailureCount;
  }
  std::unreachable();
}

TestSummary ToTestSummary(const Catalog& catalog, const analysis::TestAttributes& attributes,
                          const analysis::TestRecord& record) {
  const Fingerprint& test =
      catalog.fingerprint(attributes.trunk_names.GetFingerprint(catalog, record.test));
  const auto null_if_unmeasured = [&](Millis duration) {
    return record.timing.sample_count > 0 ? std::optional(duration) : std::nullopt;
  };
  return {.id = record.test,
          .test_id = record.test,
          .fingerprint = test.name.fingerprint,
          .cycle = test.cycle,
          .name = FormatDisplayName(test.name),
          .title = test.name.title,
          .suite = test.name.suite,
          .file_path = test.name.file_path,
          .params_hash = NullIfEmpty(test.name.params_hash),
          .runs = record.run_count,
          .failed = record.failure_count,
          .last_verdict = record.last_verdict,
          .removed = record.removed,
          .flaky = attributes.flaky.Contains(record.test),
          .median_duration_ms = null_if_unmeasured(record.timing.median),
          .p95_duration_ms = null_if_unmeasured(record.timing.p95)};
}

Result<std::optional<TestSet>> LoadReportSuite(const RequestContext& context,
                                               const app::ProjectView& view,
                                               const ListTestsRequest& request) {
  const auto& [suite, from, branch, environment] = request.report;
  if (!suite) {
    if (!from && branch.empty() && environment.empty()) return std::nullopt;
    return InvalidInput("from, branch and environment apply only with suite=true");
  }
  const AnalysisScope scope{.cycle = request.cycle,
                            .branch = branch,
                            .environment = environment,
                            .local = request.window.local};
  analysis::Query query =
      TRY(ToAnalysisQuery(scope, request.window.until.value_or(context.now), MakeLastWeekQuery));
  query.from = from.value_or(query.from);
  const analysis::Context report_context =
      TRY(app::LoadAnalysisContext(context.app.analysis_cache(), view, query));
  std::vector<TestId> tests;
  for (const analysis::Suite& cycle_suite : analysis::FindSuites(report_context.timeline)) {
    for (const analysis::SuiteMember& member : cycle_suite.latest) tests.push_back(member.test);
  }
  return TestSet::FromIds(std::move(tests));
}

Result<Page<TestSummary>> ListTests(const RequestContext& context,
                                    const ListTestsRequest& request) {
  analysis::Query query = MakeTestHistoryQuery(request.window, request.cycle, context.now);
  query.owner = request.owner;
  const PageRange range = request.page.ToRange(kDefaultHistoryPageSize);
  const auto view = TRY(context.app.projects().OpenView(context.project()));
  app::AnalysisCache& cache = context.app.analysis_cache();
  const auto attributes = TRY(app::LoadTestAttributes(cache, *view, query, context.now));
  std::optional<TestSet> suite_tests = TRY(LoadReportSuite(context, *view, request));
  const analysis::TestPage matches = analysis::SearchTests(
      TRY(app::LoadTestHistory(cache, *view, query)), view->catalog(), *attributes,
      {request.q, request.status, ToTestOrder(request.sort), range.offset, range.limit,
       std::move(suite_tests)});
  const auto convert_record = [&](const analysis::TestRecord& record) {
    return ToTestSummary(view->catalog(), *attributes, record);
  };
  return Page<TestSummary>{matches.total_count, ConvertItems(matches.records, convert_record),
                           range.GetNextCursor(matches.total_count)};
}

TestSeriesPoint ToTestSeriesPoint(const analysis::SeriesPoint& point) {
  return {point.run->id, point.run->start, NullIfEmpty(point.run->source.commit),
          point.verdict, point.duration,   NullIfEmpty(point.message)};
}

TestFailingRange ToTestFailingRange(const analysis::FailingRange& range) {
  return {range.last_good.transform(ToTestSeriesPoint), ToTestSeriesPoint(range.first_bad),
          range.failed_runs};
}

TestSeries ToTestSeries(const analysis::ResultSeries& series) {
  const Run& run = *series.points.front().run;
  return {NullIfEmpty(series.branch), NullIfEmpty(run.environment), series.default_branch,
          ConvertItems(series.points, ToTestSeriesPoint),
          series.failing_range.transform(ToTestFailingRange)};
}

std::vector<TestLink> ListTestLinks(const Catalog& catalog, TestId test) {
  const auto convert_fingerprint = [&](FingerprintId id) {
    const TestName& name = catalog.fingerprint(id).name;
    return LinkedFingerprint{id, name.fingerprint, FormatDisplayName(name), name.file_path};
  };
  std::vector<TestLink> links;
  for (const Link& link : catalog.links()) {
    if (catalog.test_of(link.next) != test) continue;
    links.push_back({link.kind, convert_fingerprint(link.previous), convert_fingerprint(link.next),
                     NullIfZero(link.run), link.linked_at});
  }
  return links;
}

Result<TestDetail> GetTest(const RequestContext& context, const GetTestRequest& request) {
  const auto view = TRY(context.app.projects().OpenView(context.project()));
  const TestId id = TRY(app::FindTest(view->catalog(), ToUnderlying(request.id)));
  const Fingerprint& test = view->catalog().test(id);
  const analysis::Query query = MakeTestHistoryQuery(request.window, {test.cycle}, context.now);
  app::AnalysisCache& cache = context.app.analysis_cache();
  const auto attributes = TRY(app::LoadTestAttributes(cache, *view, query, context.now));
  const analysis::TestHistory history = TRY(app::LoadTestHistory(cache, *view, query));
  const analysis::TestRecord record =
      analysis::BuildTestRecords(history, TestSet::FromIds({id})).front();

  TestDetail detail{ToTestSummary(view->catalog(), *attributes, record)};
  detail.unstable_timing = record.timing.IsUnstable();
  detail.broken = attributes->broken.Contains(id);
  if (detail.flaky) detail.reasons = analysis::DescribeEvidence(attributes->flaky_evidence.at(id));
  detail.owners.assign_range(attributes->codeowners.GetOwners(test));
  detail.labels = ToNamedValues(test.labels);
  detail.strips = ConvertItems(analysis::BuildResultSeries(history, attributes->default_branch, id),
                               ToTestSeries);
  detail.links = ListTestLinks(view->catalog(), id);
  return detail;
}

}  // namespace

void RegisterTestsOperations(Registry& registry) {
  registry.Add(kListTests, ListTests);
  registry.Add(kGetTest, GetTest);
}

}  // namespace testscope::api
