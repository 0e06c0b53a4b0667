#pragma once

#include <vector>

#include "analysis/core/context.h"
#include "analysis/suite/suite.h"
#include "analysis/summary/report.h"

namespace testscope::analysis {

// Returns the tests of `suites` that were skipped in every run of the current period that includes
// them, and in at least three runs.
TestList ListAlwaysSkippedTests(const Context& context, const std::vector<Suite>& suites);

}  // namespace testscope::analysis
