#pragma once

#include <vector>

#include "analysis/core/context.h"
#include "analysis/suite/suite.h"
#include "analysis/summary/report.h"

namespace testscope::analysis {

// Sets the KPIs, the cycle rows and the findings of `report`. The other sections must already be
// computed.
void AddKpisAndFindings(const Context& context, const std::vector<Suite>& suites, Report& report);

}  // namespace testscope::analysis
