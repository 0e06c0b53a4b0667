#pragma once

#include "analysis/core/context.h"
#include "analysis/summary/report.h"

namespace testscope::analysis {

// Computes every field of the report except `title`, `project` and `generated_at`. Fails only if
// the query's time zone is unknown.
Result<Report> BuildReport(const Context& context);

// Computes only Report::flaky. Use MeasureDelivery to compute only Report::delivery.
Result<FlakyList> BuildFlakyList(const Context& context);

}  // namespace testscope::analysis
