#pragma once

#include <string>
#include <string_view>

#include "model/job.h"

namespace testscope::formats {

// Returns `path` relative to `workspace`, or to the checkout directory of a known CI system, if it
// is inside one. `workspace` may be empty. The result uses forward slashes.
std::string MakeRelativeToWorkspace(std::string_view path, std::string_view workspace);

// Applies MakeRelativeToWorkspace to the test and coverage paths of `job`.
void MakePathsRelative(std::string_view workspace, Job& job);

}  // namespace testscope::formats
