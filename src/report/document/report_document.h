#pragma once

#include <cstddef>

#include "analysis/summary/report.h"
#include "report/document/document.h"

namespace testscope::report {

// Builds the document for `report`, with at most `row_limit` rows in each list of tests.
Document BuildReportDocument(const analysis::Report& report, size_t row_limit);

// Formats `instant` as YYYY-MM-DD in the time zone of `report`.
std::string FormatReportDate(const analysis::Report& report, Instant instant);

}  // namespace testscope::report
