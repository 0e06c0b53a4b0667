#pragma once

#include <vector>

#include "analysis/core/context.h"
#include "analysis/summary/report.h"

namespace testscope::analysis {

// Returns the signatures that occur in at least two failures of the current period, most frequent
// first.
Result<std::vector<RepeatedError>> ListRepeatedErrors(const Context& context);

}  // namespace testscope::analysis
