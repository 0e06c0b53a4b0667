#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "app/core/project_repository.h"

namespace testscope::app {

// GitHub has the same size limit.
inline constexpr size_t kMaxCodeownersBytes = 3 << 20;

// Returns the error that SetCodeowners would return for invalid `content`.
Status CheckCodeowners(std::string_view content);

// Replaces the CODEOWNERS file of `project`. Blank `content` clears it. A named project is created
// if it does not exist.
Status SetCodeowners(store::Database& database, ProjectRepository& projects,
                     std::string_view project, std::string content);

// Returns true if `branch` is empty or the default branch, the only branch whose CODEOWNERS file is
// used.
Result<bool> ShouldAcceptCodeowners(ProjectRepository& projects, std::string_view project,
                                    std::string_view branch);

}  // namespace testscope::app
