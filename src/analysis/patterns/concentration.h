#pragma once

#include "analysis/core/context.h"
#include "analysis/summary/report.h"

namespace testscope::analysis {

// Sets `failures`, `top_tests` and `top_share_pct` in `patterns`.
void MeasureFailureConcentration(const Context& context, Patterns& patterns);

}  // namespace testscope::analysis
