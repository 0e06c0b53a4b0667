#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "app/core/analysis_cache.h"
#include "app/core/project_repository.h"
#include "base/error.h"

namespace testscope::app {

// Returns the key in the badge URLs of the project, or nullopt if badges are disabled. The key
// grants access to the badges without credentials.
Result<std::optional<std::string>> GetBadgeKey(const ProjectView& view);

// Enables the badges of `project` and returns the key in their URLs.
Result<std::string> EnableBadges(store::Database& database, ProjectRepository& projects,
                                 std::string_view project);
Status DisableBadges(store::Database& database, ProjectRepository& projects,
                     std::string_view project);

// Returns the name of the project whose badge key is `key`, or kNotFound.
Result<std::string> FindProjectByBadgeKey(store::Database& database, std::string_view key);

// Renders the badge `name` as SVG. An empty `cycle` selects all cycles. Returns kNotFound if `name`
// is unknown.
Result<std::string> MakeBadge(AnalysisCache& cache, const ProjectView& view, std::string_view name,
                              std::string_view cycle, Instant now);

}  // namespace testscope::app
