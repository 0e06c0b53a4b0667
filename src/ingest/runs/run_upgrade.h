#pragma once

#include "store/sql/database.h"

namespace testscope::ingest {

// Applies the current rules to the runs of the projects that a migration has marked as outdated:
// branch counts, the status of unfinished runs, inherited failures and known tests. Links and
// upload times do not change. Takes no write lock if no project is outdated.
Status UpgradeOutdatedProjects(store::Database& database);

}  // namespace testscope::ingest
