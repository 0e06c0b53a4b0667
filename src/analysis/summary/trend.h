#pragma once

#include "analysis/core/context.h"
#include "analysis/summary/report.h"
#include "base/time_zone.h"

namespace testscope::analysis {

// Sets `report.trend` and the daily coverage of each cycle.
void BuildTrend(const Context& context, const TimeZone& time_zone, Report& report);

}  // namespace testscope::analysis
