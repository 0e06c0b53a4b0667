#pragma once

#include <span>
#include <vector>

#include "analysis/core/timeline.h"
#include "analysis/summary/report.h"

namespace testscope::analysis {

Percent GetCoveragePercent(const Run& run);

// Returns the mean, over the cycles in `entries`, of each cycle's latest coverage on the trunk.
Percent ComputeLatestCoverage(std::span<const Entry* const> entries);

// Adds daily coverage to `report`. `days` holds the period's entries, one list per trend point.
// Each day's value averages the latest coverage of every cycle, so it does not depend on which
// cycle ran that day.
void AddCoverageTrend(const Timeline& timeline, const std::vector<Entries>& days, Report& report);

}  // namespace testscope::analysis
