#include "app/reports/reports.h"

#include <algorithm>
#include <utility>

#include "analysis/search/test_attributes.h"
#include "analysis/summary/build_report.h"
#include "store/tables/annotations.h"
#include "store/tables/diagnoses.h"
#include "store/tables/quarantines.h"

namespace testscope::app {
namespace {

// A period that ends now differs in every request. A recent report of the same revision serves it,
// unless a run started after that report's period.
Millis GetMaxReportAge(const ProjectView& view, const analysis::Query& query, Instant now) {
  constexpr Millis kMaxAge = std::chrono::seconds(10);
  if (query.until != now) return Millis(0);
  const auto later_run = std::ranges::upper_bound(view.runs(), now, {}, &Run::start);
  if (later_run == view.runs().begin()) return kMaxAge;
  return std::min(kMaxAge, now - (*std::prev(later_run))->start);
}

}  // namespace

Result<analysis::Context> LoadAnalysisContext(AnalysisCache& cache, const ProjectView& view,
                                              const analysis::Query& query) {
  const ProjectId project = view.project().id;
  analysis::Annotations annotations;
  annotations.marks = TRY(store::ListMarks(view.db(), project));
  annotations.codeowners = TRY(store::ReadCodeowners(view.db(), project));
  annotations.quarantines = TRY(store::ListQuarantines(view.db(), project));
  annotations.fixes = TRY(store::ListVerifiedFixes(view.db(), project));
  Result<analysis::Context> context =
      analysis::MakeContext(view, query, std::move(annotations), *cache.GetDigestCache(project));
  cache.EvictToBudget();
  return context;
}

Result<std::shared_ptr<const analysis::Report>> MakeReport(AnalysisCache& cache,
                                                           const ProjectView& view,
                                                           const analysis::Query& query,
                                                           Instant now, std::string_view title) {
  AnalysisCache::ReportKey key{view.project().id, view.project().revision, query,
                               std::string(title)};
  if (auto cached_report = cache.FindReport(key, GetMaxReportAge(view, query, now)))
    return cached_report;

  const analysis::Context context = TRY(LoadAnalysisContext(cache, view, query));
  auto report = std::make_shared<analysis::Report>(TRY(analysis::BuildReport(context)));
  if (!title.empty()) report->title = title;
  report->project = view.project().name;
  report->generated_at = now;
  cache.InsertReport(std::move(key), report);
  return report;
}

Result<std::shared_ptr<const analysis::TestAttributes>> LoadTestAttributes(
    AnalysisCache& cache, const ProjectView& view, const analysis::Query& query, Instant now) {
  AnalysisCache::ReportKey key{view.project().id, view.project().revision, query};
  if (auto cached_attributes = cache.FindTestAttributes(key, GetMaxReportAge(view, query, now)))
    return cached_attributes;
  auto attributes = std::make_shared<const analysis::TestAttributes>(
      analysis::ExtractTestAttributes(TRY(LoadAnalysisContext(cache, view, query))));
  cache.InsertTestAttributes(std::move(key), attributes);
  return attributes;
}

}  // namespace testscope::app
