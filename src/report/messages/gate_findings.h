#pragma once

#include <functional>
#include <string>

#include "analysis/gate/findings.h"
#include "report/messages/gate.h"

namespace testscope::report {

// Returns the URL of a run's page, or an empty string if there is none.
using RunUrlFactory = std::function<std::string(RunId)>;

GateRun DescribeGateRun(const Run& run, const RunUrlFactory& make_url);

// Adds the findings of `decision` to `gate`, each with its evidence and the next action.
void DescribeGateDecision(const analysis::GateDecision& decision, const Catalog& catalog,
                          const RunUrlFactory& make_url, Gate& gate);

}  // namespace testscope::report
