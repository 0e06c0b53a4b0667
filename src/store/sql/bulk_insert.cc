#include "store/sql/bulk_insert.h"

#include <algorithm>
#include <bit>

#include "base/format.h"

namespace testscope::store {

BulkInsert::BulkInsert(std::string_view target, size_t shared_column_count, size_t row_column_count,
                       std::string_view conflict_clause) {
  std::string rows;
  for (size_t row = 0; row < kMaxStatementRows; ++row) {
    rows += row == 0 ? "(" : ", (";
    for (size_t column = 0; column < shared_column_count + row_column_count; ++column) {
      const size_t offset = column < shared_column_count ? 0 : row * row_column_count;
      rows.append(column == 0 ? "$" : ", $").append(std::to_string(offset + column + 1));
    }
    rows += ')';
    if (std::has_single_bit(row + 1))
      statements_.push_back(Format("INSERT INTO {} VALUES {} {}", target, rows, conflict_clause));
  }
}

Status BulkInsert::InsertRows(Connection& db, Params shared_values, size_t row_count,
                              const RowAppender& append_row) const {
  std::vector<Param> params = shared_values;
  for (size_t row_index = 0; row_index < row_count;) {
    const size_t statement_rows =
        std::bit_floor(std::min(row_count - row_index, kMaxStatementRows));
    params.resize(shared_values.size());
    for (const size_t end = row_index + statement_rows; row_index < end; ++row_index)
      append_row(row_index, params);
    TRY(db.EnqueueStatement(statements_[std::countr_zero(statement_rows)], params));
  }
  return {};
}

}  // namespace testscope::store
