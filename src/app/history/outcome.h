#pragma once

#include "analysis/core/query.h"
#include "app/core/project_view.h"
#include "report/document/results_document.h"

namespace testscope::app {

// Returns the combined outcome of all runs in `view`. It is intended for a project that contains a
// single upload.
Result<report::ResultsSummary> ReadOutcome(const ProjectView& view);

// Returns a query whose period contains all runs in `view`.
analysis::Query MakeFullHistoryQuery(const ProjectView& view, Instant now);

}  // namespace testscope::app
