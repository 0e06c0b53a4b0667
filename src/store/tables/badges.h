#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/ids.h"
#include "store/sql/database.h"

namespace testscope::store {

// Returns the badge key of `project`, or nullopt if its badges are disabled.
Result<std::optional<std::string>> FindBadgeKey(Connection& db, ProjectId project);

// Enables the badges of `project` and returns the key for their URLs. The key is stable until they
// are disabled.
Result<std::string> EnableBadges(Connection& db, ProjectId project);
Status DisableBadges(Connection& db, ProjectId project);

// Returns the name of the project whose badge key is `key`.
Result<std::optional<std::string>> FindProjectByBadgeKey(Connection& db, std::string_view key);

}  // namespace testscope::store
