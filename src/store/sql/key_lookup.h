#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "store/sql/database.h"

namespace testscope::store {

// Selects the rows of many keys with few statements. It does not use an IN list, for which
// PostgreSQL may choose a plan that scans all rows of the project.
class KeyLookup {
 public:
  // `query_prefix` is a query up to its key, as in "SELECT ... WHERE project = $1 AND hash = ". It
  // has `shared_param_count` parameters.
  KeyLookup(std::string_view query_prefix, size_t shared_param_count);

  // Calls `visit` for the rows of `keys`, in any order. The key 0 must have no rows.
  Status SelectRows(Connection& db, Params shared_values, std::span<const int64_t> keys,
                    const RowVisitor& visit) const;

 private:
  std::string single_key_statement_;
  std::string batch_statement_;
};

}  // namespace testscope::store
