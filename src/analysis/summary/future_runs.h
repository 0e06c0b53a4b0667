#pragma once

#include <vector>

#include "analysis/core/context.h"

namespace testscope::analysis {

// Returns the failed and the unfinished default-branch runs that start after the period of
// `context`, which must end now, and at or before `until`. Such a run comes from a runner whose
// clock is ahead, so it has already happened. A run is omitted if a later passed run supersedes it.
// The result has at most one failed and one unfinished run for each lane.
std::vector<const Run*> FindFutureRunsWithoutPass(const History& history, const Context& context,
                                                  Instant until = Instant::max());

}  // namespace testscope::analysis
