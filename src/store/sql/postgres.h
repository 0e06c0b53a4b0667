#pragma once

#include <memory>
#include <string>

#include "store/sql/database.h"

namespace testscope::store {

// Opens the database at `url`, a libpq URL or connection string. Lost connections are reestablished
// on the next use.
Result<std::unique_ptr<Database>> OpenPostgres(std::string url);

}  // namespace testscope::store
