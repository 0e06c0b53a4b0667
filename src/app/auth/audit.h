#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "store/tables/access.h"

namespace testscope::app {

// Appends `entry` to the audit log. Its strings are sanitized because they
// may contain request data.
Status AddToAuditLog(store::Database& database, store::AuditEntry entry);

struct AuditPage {
  std::vector<store::AuditEntry> entries;  // Newest first.
  std::optional<int64_t> next_cursor;      // The next page's `before`, if any.
};

// Returns up to `limit` entries of `project` whose ids are less than `before`. An empty `project`
// selects all entries. `limit` must be at least 1.
Result<AuditPage> ReadAuditLog(store::Database& database, std::string_view project,
                               std::optional<int64_t> before, size_t limit);

}  // namespace testscope::app
