#pragma once

#include <span>

#include "analysis/gate/ci_runs.h"
#include "analysis/gate/findings.h"
#include "analysis/gate/input.h"

namespace testscope::analysis {

// Adds a finding to `decision` for each test that failed in one of `ci_runs`, and a warning for
// each healthy test that needed a retry.
void ClassifyFailures(const GateInput& input, std::span<const CiRun> ci_runs,
                      GateDecision& decision);

}  // namespace testscope::analysis
