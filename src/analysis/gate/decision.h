#pragma once

#include "analysis/gate/findings.h"
#include "analysis/gate/input.h"

namespace testscope::analysis {

// Applies every rule of the gate to `input`, which must outlive the result. The commit is blocked
// if the result has a problem, or a failure whose kind is blocking.
GateDecision DecideGate(const GateInput& input);

}  // namespace testscope::analysis
