#pragma once

#include <span>

#include "analysis/cache/failure_mode_cache.h"
#include "analysis/gate/input.h"
#include "app/core/project_view.h"

namespace testscope::app {

// Reads the jobs of `runs`. Their `failures` are listed only if `mode_cache` is not null.
Result<analysis::Jobs> LoadJobResults(const ProjectView& view, std::span<const Run* const> runs,
                                      analysis::FailureModeCache* mode_cache = nullptr);

}  // namespace testscope::app
