#include "export/response_export.h"

#include <algorithm>
#include <future>
#include <optional>
#include <vector>

#include "api/operations/projects.h"
#include "api/operations/quarantine.h"
#include "api/operations/reports.h"
#include "api/operations/run_comparison.h"
#include "api/operations/run_failures.h"
#include "api/operations/run_results.h"
#include "api/operations/runs.h"
#include "api/operations/tests.h"
#include "base/format.h"
#include "base/text.h"
#include "base/time_zone.h"
#include "export/list_pages.h"
#include "export/prefetch.h"
#include "export/referenced_ids.h"

namespace testscope::site {
namespace {

constexpr size_t kMaxListedRuns = 5000;
constexpr size_t kMaxListedItems = 1'000'000;
// The responses of a run can take tens of megabytes, so fewer of them are fetched at once.
constexpr size_t kConcurrentRunCount = 3;
constexpr size_t kConcurrentTestCount = 4;
// The maximum number of rows exported for each list in a report or comparison.
constexpr int64_t kExportedRowLimit = 200;

constexpr auto kGetWholeReport = api::kGetReportAs<api::Report>;

Result<std::optional<Instant>> ParseUntil(const api::AnalysisScope& scope) {
  if (scope.until.empty()) return std::nullopt;
  const TimeZone time_zone = scope.tz.empty() ? TimeZone() : TRY(TimeZone::Find(Trim(scope.tz)));
  return TRY(api::ParseTimeParameter("until", scope.until, time_zone));
}

// Returns `scope` with the period and the cycles that `key` specifies.
api::AnalysisScope NarrowScope(api::AnalysisScope scope, const api::AnalysisScope& key) {
  if (key.period) scope.period = key.period;
  if (!key.cycle.empty()) scope.cycle = key.cycle;
  return scope;
}

std::vector<std::string> DescribeScopeFilters(const api::AnalysisScope& scope) {
  std::vector<std::string> filters;
  for (const std::string& cycle : scope.cycle) filters.push_back("cycle " + cycle);
  if (!scope.branch.empty()) filters.push_back("branch " + scope.branch);
  for (const std::string& pairs : scope.environment) filters.push_back("environment " + pairs);
  if (!scope.owner.empty()) filters.push_back("owner " + scope.owner);
  return filters;
}

// A run that is selected for export, with the text of its GetRun response.
struct ExportedRun {
  api::RunDetail detail;
  std::string text;
};

// The texts of the other responses about one run.
struct RunResponses {
  std::string results;
  std::optional<std::string> failures, comparison;
  std::vector<TestId> failed_tests;
};

class ResponseExporter {
 public:
  ResponseExporter(const ExportContext& context, const ExportPlan& plan,
                   std::optional<Instant> until, FileSink sink)
      : context_(context),
        client_(context.client),
        plan_(plan),
        until_(until),
        files_(std::move(sink)) {}

  Status ExportAll() {
    // The report, which is the slowest response, is computed while the newest runs are exported.
    auto report_future = std::async(std::launch::async, [this] { return FetchReport({}); });
    const api::ProjectOverview overview = TRY(ExportOverview());
    TRY(ExportRunList());
    IdQueue<RunId> selected_runs;
    selected_runs.AddAll(listed_runs_.GetFirstIds((plan_.max_runs + 1) / 2));
    TRY(ExportRuns(selected_runs));

    const api::Report report = TRY(WriteAnalysis(kGetWholeReport, {}, TRY(report_future.get())));
    TRY(ExportOtherAnalyses(overview.cycles));
    TRY(ExportQuarantines());
    selected_runs.AddAll(referenced_.runs.ids());
    selected_runs.AddAll(listed_runs_.ids());
    TRY(ExportRuns(selected_runs));

    if (listed_runs_.ids().size() == 1 && plan_.max_runs > 0) {
      const RunId run = listed_runs_.ids().front();
      return files_.WriteManifest({.until = report.end,
                                   .only_run = run,
                                   .home = Format("/runs/{}", ToUnderlying(run)),
                                   .filters = DescribeScopeFilters(plan_.scope)});
    }
    IdQueue<TestId> selected_tests = referenced_.tests;
    selected_tests.AddAll(failed_tests_.ids());
    TRY(ExportTestList(selected_tests));
    TRY(ExportTests(selected_tests.GetFirstIds(plan_.max_tests)));
    return files_.WriteManifest({.until = report.end,
                                 .home = plan_.home_path,
                                 .filters = DescribeScopeFilters(plan_.scope)});
  }

 private:
  bool IsCycleSelected(const std::string& cycle) const {
    return plan_.scope.cycle.empty() || std::ranges::contains(plan_.scope.cycle, cycle);
  }

  Result<api::ProjectOverview> ExportOverview() {
    api::ProjectOverview overview = TRY(client_.Call(api::kGetOverview, {until_}));
    std::erase_if(overview.cycles, [&](const auto& cycle) { return !IsCycleSelected(cycle.name); });
    std::erase_if(overview.lanes, [&](const auto& lane) { return !IsCycleSelected(lane.cycle); });
    for (const api::OverviewLane& lane : overview.lanes) listed_runs_.Add(lane.run.id);
    TRY(files_.Write(api::kGetOverview, {}, api::ToJson(overview)));
    return overview;
  }

  Status ExportRunList() {
    const api::ListRunsRequest request{
        .branch = plan_.scope.branch, .until = until_, .page = {.limit = api::kMaxPageSize}};
    const auto select_run = [&](const api::RunSummary& run) {
      if (!IsCycleSelected(run.cycle)) return false;
      listed_runs_.Add(run.id);
      return true;
    };
    return files_.Write(
        api::kListRuns, {},
        TRY(FetchSelectedItems(client_, api::kListRuns, request, kMaxListedRuns, select_run)));
  }

  Status ExportQuarantines() {
    const auto select_entry = [&](const api::QuarantineEntry& entry) {
      return IsCycleSelected(entry.cycle);
    };
    return files_.Write(
        api::kListQuarantines, {},
        TRY(FetchSelectedItems(client_, api::kListQuarantines, {}, kMaxListedItems, select_entry)));
  }

  // Writes `text` as the response for the scope `key`, and collects the ids that it refers to.
  template <class Request, class Response>
  Result<Response> WriteAnalysis(const api::Operation<Request, Response>& operation,
                                 const api::AnalysisScope& key, std::string_view text) {
    Response response = TRY(api::Client::ParseResponse(operation, text));
    referenced_.Collect(response);
    TRY(files_.Write(operation, {.scope = key}, text));
    return response;
  }

  Result<std::string> FetchReport(const api::AnalysisScope& key) const {
    return client_.CallUnparsed(kGetWholeReport, {.scope = NarrowScope(plan_.scope, key),
                                                  .title = plan_.title,
                                                  .page = {.limit = kExportedRowLimit}});
  }

  // Exports the reports of `cycles` for each period, except the one that ExportAll has written.
  Status ExportReports(const std::vector<std::string>& cycles) {
    std::vector<std::optional<api::Period>> periods = {api::Period::kDay, api::Period::kMonth,
                                                       api::Period::kQuarter};
    if (!cycles.empty()) periods.emplace_back();  // The default period.
    for (const std::optional<api::Period> period : periods) {
      const api::AnalysisScope key{.period = period, .cycle = cycles};
      TRY(WriteAnalysis(kGetWholeReport, key, TRY(FetchReport(key))));
    }
    return {};
  }

  // Returns the plan's scope without the start of its period, so that an operation uses its
  // default.
  api::AnalysisScope GetFilterScope() const {
    const api::AnalysisScope& scope = plan_.scope;
    return {.until = until_ ? FormatInstant(*until_) : "",
            .cycle = scope.cycle,
            .branch = scope.branch,
            .environment = scope.environment,
            .owner = scope.owner,
            .local = scope.local};
  }

  // Exports the analyses that the web app requests with a filter on `cycles`, which may be empty.
  Status ExportCycleAnalyses(const std::vector<std::string>& cycles) {
    const api::AnalysisScope key{.cycle = cycles};
    const std::string text = TRY(client_.CallUnparsed(
        api::kListFlakyTests, {NarrowScope(GetFilterScope(), key), {.limit = kExportedRowLimit}}));
    TRY(WriteAnalysis(api::kListFlakyTests, key, text));
    return plan_.include_all_reports ? ExportReports(cycles) : Status();
  }

  Status ExportOtherAnalyses(const std::vector<api::OverviewCycle>& cycles) {
    const std::string text =
        TRY(client_.CallUnparsed(api::kGetDelivery, {GetFilterScope(), kExportedRowLimit}));
    TRY(WriteAnalysis(api::kGetDelivery, {}, text));
    TRY(ExportCycleAnalyses({}));
    for (const api::OverviewCycle& cycle : cycles) TRY(ExportCycleAnalyses({cycle.name}));
    return {};
  }

  Result<RunResponses> FetchRunResponses(const api::RunDetail& run) const {
    RunResponses responses;
    // The results are most of the exported data, and are never parsed.
    responses.results =
        TRY(FetchUnparsedPages(client_, api::kListResults, {.id = run.id, .attempts = true},
                               run.counts.tests, [](std::string_view) { return Status(); }));
    if (run.counts.failed > 0) {
      const api::ListFailuresRequest request{
          .id = run.id, .page = {.limit = GetPageSize(client_, run.counts.failed)}};
      const auto select_group = [&](const api::RunFailureGroup& group) {
        for (const api::FailedRunResult& test : group.tests)
          responses.failed_tests.push_back(test.test_id);
        return true;
      };
      responses.failures = TRY(
          FetchSelectedItems(client_, api::kListFailures, request, kMaxListedItems, select_group));
    }
    if (run.baseline_run_id) {
      responses.comparison =
          TRY(client_.CallUnparsed(api::kCompareRuns, {.id = run.id, .limit = kExportedRowLimit}));
    }
    return responses;
  }

  Status WriteRun(const ExportedRun& run, const RunResponses& responses) {
    const RunId id = run.detail.id;
    failed_tests_.AddAll(responses.failed_tests);
    TRY(files_.Write(api::kGetRun, {id}, run.text));
    TRY(files_.Write(api::kListResults, {.id = id}, responses.results));
    if (responses.failures) TRY(files_.Write(api::kListFailures, {.id = id}, *responses.failures));
    if (responses.comparison)
      TRY(files_.Write(api::kCompareRuns, {.id = id}, *responses.comparison));
    return {};
  }

  // Exports those of `selected_runs` that fit the plan's limit on results, resuming at the index
  // where the previous call stopped.
  Status ExportRuns(const IdQueue<RunId>& selected_runs) {
    const std::span<const RunId> ids =
        selected_runs.GetFirstIds(plan_.max_runs).subspan(next_run_index_);
    next_run_index_ += ids.size();
    AdvanceProgress advance_progress = context_.start_progress("Saving runs", ids.size());
    std::vector<ExportedRun> runs;
    TRY(FetchConcurrently(
        ids, kConcurrentRunCount,
        [&](RunId id) { return client_.CallUnparsed(api::kGetRun, {id}); },
        [&](RunId /*id*/, const std::string& text) -> Status {
          api::RunDetail run = TRY(api::Client::ParseResponse(api::kGetRun, text));
          const auto result_count = static_cast<size_t>(run.counts.tests);
          if (result_count_ > 0 && result_count_ + result_count > plan_.max_results) {
            advance_progress();
            return {};
          }
          result_count_ += result_count;
          runs.push_back({std::move(run), text});
          return {};
        }));
    return FetchConcurrently<ExportedRun>(
        runs, kConcurrentRunCount,
        [&](const ExportedRun& run) { return FetchRunResponses(run.detail); },
        [&](const ExportedRun& run, const RunResponses& responses) {
          advance_progress();
          return WriteRun(run, responses);
        });
  }

  // Exports the list of tests, and adds listed tests to `selected_tests` until it has max_tests.
  Status ExportTestList(IdQueue<TestId>& selected_tests) {
    api::ListTestsRequest request{
        .cycle = plan_.scope.cycle, .owner = plan_.scope.owner, .window = {.until = until_}};
    request.page.limit = std::clamp<int64_t>(plan_.max_tests, 1, api::kMaxPageSize);
    const api::Page<api::TestSummary> first_page = TRY(client_.Call(api::kListTests, request));
    for (const api::TestSummary& test : first_page.items) selected_tests.Add(test.id);

    // A page is parsed only if `first_page` did not supply enough ids.
    const auto select_more_tests = [&](std::string_view page_text) -> Status {
      if (!first_page.next || selected_tests.ids().size() >= plan_.max_tests) return {};
      const auto page = TRY(api::Client::ParseResponse(api::kListTests, page_text));
      for (const api::TestSummary& test : page.items) selected_tests.Add(test.id);
      return {};
    };
    const size_t test_count = std::min(first_page.total, kMaxListedItems);
    return files_.Write(
        api::kListTests, {},
        TRY(FetchUnparsedPages(client_, api::kListTests, request, test_count, select_more_tests)));
  }

  Status ExportTests(std::span<const TestId> ids) {
    AdvanceProgress advance_progress = context_.start_progress("Saving tests", ids.size());
    return FetchConcurrently(
        ids, kConcurrentTestCount,
        [&](TestId id) { return client_.CallUnparsed(api::kGetTest, {id, {.until = until_}}); },
        [&](TestId id, const std::string& text) {
          advance_progress();
          return files_.Write(api::kGetTest, {id}, text);
        });
  }

  const ExportContext& context_;
  api::Client& client_;
  const ExportPlan& plan_;
  std::optional<Instant> until_;
  ResponseFiles files_;
  IdQueue<RunId> listed_runs_;  // The latest run of each lane, then the others, newest first.
  ReferencedIds referenced_;
  IdQueue<TestId> failed_tests_;
  size_t next_run_index_ = 0;
  size_t result_count_ = 0;
};

}  // namespace

Status ExportResponses(const ExportContext& context, const ExportPlan& plan, FileSink sink) {
  const std::optional<Instant> until = TRY(ParseUntil(plan.scope));
  return ResponseExporter(context, plan, until, std::move(sink)).ExportAll();
}

}  // namespace testscope::site
