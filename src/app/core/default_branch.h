#pragma once

#include <string>
#include <string_view>

#include "app/core/project_repository.h"
#include "base/error.h"

namespace testscope::app {

// Sets the default branch of `project` and returns the stored name. If `name` is empty, the default
// branch is inferred from the runs.
Result<std::string> SetDefaultBranch(store::Database& database, ProjectRepository& projects,
                                     std::string_view project, std::string_view name);

}  // namespace testscope::app
