#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "store/sql/database.h"

namespace testscope::store {

// Inserts many rows with few statements. The row count of each statement is a power of two, which
// bounds the number of prepared statements.
class BulkInsert {
 public:
  static constexpr size_t kMaxStatementRows = 64;

  // `target` is a table and its columns, as in "links (project, next, previous)". The first
  // `shared_column_count` columns have the same value in all rows, and `row_column_count` others
  // follow them. `conflict_clause` may be empty.
  BulkInsert(std::string_view target, size_t shared_column_count, size_t row_column_count,
             std::string_view conflict_clause = "");

  // Appends the values of row `row_index` to `params`. Their text and bytes must stay valid until
  // kMaxStatementRows more rows have been requested.
  using RowAppender = std::function<void(size_t row_index, std::vector<Param>& params)>;

  // Enqueues the statements for `row_count` rows, and none if it is 0. `append_row` is called once
  // for each row, in order.
  Status InsertRows(Connection& db, Params shared_values, size_t row_count,
                    const RowAppender& append_row) const;

 private:
  std::vector<std::string> statements_;  // The statement at index i inserts 2^i rows.
};

}  // namespace testscope::store
