#pragma once

#include <vector>

#include "analysis/core/context.h"
#include "analysis/suite/suite.h"
#include "analysis/summary/report.h"

namespace testscope::analysis {

// Both return the tests whose latest verdict is a failure, unless they are removed.
SuiteMembers FindStillFailingTests(const Context& context, const std::vector<Suite>& suites);
TestList ListStillFailingTests(const Context& context, const std::vector<Suite>& suites);

// Returns the tests that were failing at the start of the period and whose latest verdict is a
// pass.
TestList ListFixedTests(const Context& context, const std::vector<Suite>& suites);

// Returns the tests of `flaky` that have no flakiness evidence in the previous period, ordered by
// descending cost.
TestList ListNewlyFlakyTests(const Context& context, const FlakyList& flaky);

}  // namespace testscope::analysis
