#pragma once

#include <span>

#include "base/embedded.h"
#include "store/sql/database.h"

namespace testscope::store {

// Returns the files of store/migrations in order. A released migration must never be edited.
std::span<const EmbeddedFile> GetMigrationFiles();

// Applies the pending `files` in one transaction. If the database has a migration that is not in
// `files`, it was written by a newer release and is rejected without modification.
Status ApplyMigrations(Database& database, std::span<const EmbeddedFile> files);

}  // namespace testscope::store
