#pragma once

#include <map>
#include <span>

#include "analysis/core/timeline.h"
#include "analysis/gate/chance.h"

namespace testscope::analysis {

// Returns the number of `entries` in which each of `tests` passed or failed, without outages. It
// omits the tests that have none.
std::map<TestId, RunCountByEnvironment> CountRunsByEnvironment(
    std::span<const Entry* const> entries, const TestSet& tests);

}  // namespace testscope::analysis
