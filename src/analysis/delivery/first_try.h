#pragma once

#include <vector>

#include "analysis/core/timeline.h"
#include "analysis/summary/report.h"

namespace testscope::analysis {

// Sets the first-try fields of `metrics`. Returns the current period's pull request commits whose
// first run failed, newest first.
std::vector<FirstTryFailure> MeasureFirstTryPassRate(const Scope& scope, DeliveryMetrics& metrics);

}  // namespace testscope::analysis
