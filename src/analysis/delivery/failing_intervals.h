#pragma once

#include <vector>

#include "analysis/core/context.h"
#include "analysis/summary/report.h"

namespace testscope::analysis {

// Returns true if `entry` is a complete run on the trunk, and therefore sets its status to passed
// or failed.
bool DeterminesTrunkStatus(const Entry* entry);

// Returns the failing intervals of the trunk in `scope`, ordered by lane and then by start time.
// An interval ends with a passed run that leaves no stage pending and lacks no failing test.
std::vector<FailingInterval> FindFailingIntervals(const Context& context, const Scope& scope);

void MeasureFailingTime(const Context& context, const Scope& scope, DeliveryMetrics& metrics);

}  // namespace testscope::analysis
