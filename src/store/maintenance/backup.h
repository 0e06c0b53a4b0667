#pragma once

#include <filesystem>

#include "store/sql/database.h"

namespace testscope::store {

// Writes a consistent snapshot of the store at `location`, which may be in use, to the SQLite file
// `file`. An existing file is replaced only after the new one is complete, verified and durable.
Status WriteBackup(const Location& location, const std::filesystem::path& file);

// Verifies the backup `file` and atomically copies it into the empty store at `location`. It does
// not modify `file`.
Status RestoreBackup(const std::filesystem::path& file, const Location& location);

}  // namespace testscope::store
