#pragma once

#include <vector>

#include "analysis/core/context.h"
#include "analysis/suite/suite.h"
#include "analysis/summary/report.h"

namespace testscope::analysis {

// Aggregates by owner the tests of `suites`, the fixes and open failures of `delivery`, and the
// tests of `flaky`.
Teams GroupByOwner(const Context& context, const std::vector<Suite>& suites,
                   const Delivery& delivery, const FlakyList& flaky);

}  // namespace testscope::analysis
