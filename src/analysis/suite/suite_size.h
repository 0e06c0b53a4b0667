#pragma once

#include <vector>

#include "analysis/core/context.h"
#include "analysis/suite/suite.h"
#include "analysis/summary/report.h"

namespace testscope::analysis {

// Sets the suite sizes and the lists of added, removed and renamed tests in `hygiene`.
void MeasureSuiteSize(const Context& context, const std::vector<Suite>& suites, Hygiene& hygiene);

}  // namespace testscope::analysis
