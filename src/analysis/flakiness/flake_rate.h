#pragma once

#include <vector>

#include "analysis/core/timeline.h"
#include "analysis/flakiness/flake_model.h"
#include "model/test_set.h"

namespace testscope::analysis {

// Estimates the flake rates of `tests` from both periods, excluding outages. The result is indexed
// by TestId.
std::vector<FlakeRate> EstimateFlakeRates(const Timeline& timeline, const TestSet& tests);

}  // namespace testscope::analysis
