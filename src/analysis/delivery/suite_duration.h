#pragma once

#include <span>
#include <vector>

#include "analysis/core/timeline.h"
#include "analysis/summary/report.h"

namespace testscope::analysis {

double SumCiMinutes(std::span<const Entry* const> entries);

// Returns the wall times of the complete runs in `entries`, excluding partial reruns and runs
// without a duration.
std::vector<Millis> CollectSuiteDurations(std::span<const Entry* const> entries);

void MeasureSuiteDuration(const Scope& cycle, CycleDelivery& row);

}  // namespace testscope::analysis
