#pragma once

#include <cstdint>

#include "analysis/search/test_records.h"
#include "app/core/analysis_cache.h"
#include "app/core/project_view.h"

namespace testscope::app {

// Returns the test history for `query`. The result must not outlive `view`.
Result<analysis::TestHistory> LoadTestHistory(AnalysisCache& cache, const ProjectView& view,
                                              const analysis::Query& query);

// Returns the test that the fingerprint with id `test_id` currently belongs to, or kNotFound.
Result<TestId> FindTest(const Catalog& catalog, int64_t test_id);

}  // namespace testscope::app
