#pragma once

#include <string>

#include "api/operations/gate.h"

namespace testscope::cli {

// Returns one GitHub Actions `::error` command for each blocking finding of `gate`, each on its own
// line, up to the 10 that GitHub shows for a step.
std::string FormatGithubAnnotations(const api::GateResult& gate);

}  // namespace testscope::cli
