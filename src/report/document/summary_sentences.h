#pragma once

#include <string>
#include <vector>

#include "analysis/summary/report.h"

namespace testscope::report {

// Summarizes `report` in sentences, most important first. The last ones name missing data and
// explain how to upload it.
std::vector<std::string> BuildSummarySentences(const analysis::Report& report);

}  // namespace testscope::report
