#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "model/quarantine_index.h"
#include "store/sql/database.h"

namespace testscope::store {

// Returns the active and ended quarantines of `project`, oldest first.
Result<std::vector<Quarantine>> ListQuarantines(Connection& db, ProjectId project);
Result<QuarantineIndex> LoadQuarantineIndex(Connection& db, ProjectId project,
                                            const Catalog& catalog);

// Inserts `quarantine` and returns its id.
Result<int64_t> AddQuarantine(Connection& db, ProjectId project, const Quarantine& quarantine);
Status ReleaseQuarantine(Connection& db, ProjectId project, int64_t id, Instant released_at,
                         std::string_view released_by, std::string_view reason);

Result<QuarantinePolicy> ReadQuarantinePolicy(Connection& db, ProjectId project);
Status SaveQuarantinePolicy(Connection& db, ProjectId project, const QuarantinePolicy& policy);

}  // namespace testscope::store
