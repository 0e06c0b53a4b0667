#pragma once

#include <memory>
#include <string_view>

#include "analysis/core/context.h"
#include "analysis/summary/report.h"
#include "app/core/analysis_cache.h"
#include "app/core/project_view.h"

namespace testscope::app {

// Returns the runs that match `query` with their flaky and broken tests, marks and owners. The
// result must not outlive `view`.
Result<analysis::Context> LoadAnalysisContext(AnalysisCache& cache, const ProjectView& view,
                                              const analysis::Query& query);

// Builds the report for `query` or returns it from the cache. An empty `title` selects the default
// title.
Result<std::shared_ptr<const analysis::Report>> MakeReport(AnalysisCache& cache,
                                                           const ProjectView& view,
                                                           const analysis::Query& query,
                                                           Instant now,
                                                           std::string_view title = {});

// Returns the attributes of the tests for `query`. They are cached like a report.
Result<std::shared_ptr<const analysis::TestAttributes>> LoadTestAttributes(
    AnalysisCache& cache, const ProjectView& view, const analysis::Query& query, Instant now);

}  // namespace testscope::app
