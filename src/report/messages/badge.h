#pragma once

#include <string>
#include <string_view>

#include "analysis/summary/default_branch_status.h"
#include "base/error.h"

namespace testscope::report {

// Renders the SVG badge `name` ("status", "tests", "flaky" or "coverage") for the default branch.
// Fails with kNotFound for any other name. A badge shows only figures, never a name from the
// project.
Result<std::string> RenderBadge(const analysis::DefaultBranchStatus& branch_status,
                                std::string_view name);

}  // namespace testscope::report
