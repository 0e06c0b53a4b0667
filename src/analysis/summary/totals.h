#pragma once

#include <cstdint>
#include <span>

#include "analysis/core/context.h"
#include "analysis/summary/report.h"

namespace testscope::analysis {

// Counts of runs by status and of their results by verdict.
struct Totals {
  int64_t run_count = 0, green_runs = 0, red_runs = 0;
  Counts results;

  Percent pass_rate() const;
  Percent retry_rate() const;
};

Totals ComputeTotals(const Context& context, std::span<const Entry* const> entries);

}  // namespace testscope::analysis
