#pragma once

#include <string>
#include <string_view>

#include "analysis/core/query.h"
#include "api/types/analysis_scope.h"

namespace testscope::api {

// Validates `scope` and converts it. If it does not specify the start of the period,
// `make_default_query` supplies the period.
Result<analysis::Query> ToAnalysisQuery(const AnalysisScope& scope, Instant now,
                                        analysis::Query (*make_default_query)(Instant until));

analysis::Query MakeLastWeekQuery(Instant until);

// Returns the first line of `title`, sanitized. An empty result selects the default title.
std::string SanitizeReportTitle(std::string_view title);

}  // namespace testscope::api
