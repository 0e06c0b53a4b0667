#pragma once

#include "analysis/core/timeline.h"
#include "analysis/summary/report.h"
#include "base/time_zone.h"

namespace testscope::analysis {

// Groups the current period's runs by hour, weekday and environment in `patterns`, and adds a
// finding for each group with an unusually high failure rate.
void GroupRunsByTimeAndEnvironment(const Timeline& timeline, const TimeZone& time_zone,
                                   Patterns& patterns);

}  // namespace testscope::analysis
