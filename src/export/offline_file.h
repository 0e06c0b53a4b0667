#pragma once

#include <string>

#include "api/types/analysis_scope.h"
#include "base/error.h"
#include "export/export_context.h"

namespace testscope::site {

// Returns the web app and its data as one HTML file that works offline and opens on the report for
// `scope`. An empty `title` selects the default title.
Result<std::string> BuildOfflineFile(const ExportContext& context, api::AnalysisScope scope,
                                     std::string title);

}  // namespace testscope::site
