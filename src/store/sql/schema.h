#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/error.h"

namespace testscope::store {

enum class ColumnType : uint8_t { kInteger, kText, kBytes };

struct TableSchema {
  std::string name;
  std::vector<std::string> columns;
  std::vector<ColumnType> types;
};

// Returns the tables that the migrations create, in creation order. Code that processes all tables
// must use this list so that new tables are included.
Result<std::vector<TableSchema>> ListTables();

}  // namespace testscope::store
