#pragma once

#include "analysis/core/context.h"
#include "analysis/summary/report.h"

namespace testscope::analysis {

// Sets `patterns.caught_bugs` (tests that detected a product bug) and `patterns.only_noise` (tests
// with only false positives), using only the triage marks.
Status ListBugDetectingTests(const Context& context, Patterns& patterns);

}  // namespace testscope::analysis
