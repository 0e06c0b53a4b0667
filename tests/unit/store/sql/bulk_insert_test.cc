#include "store/sql/bulk_insert.h"

#include <gtest/gtest.h>

#include "store/sql/sqlite.h"

namespace testscope::store {
namespace {

TEST(BulkInsertTest, InsertsEachRowOnceForAnyRowCount) {
  const auto database = OpenSqlite({}).value();
  const BulkInsert insert("t (batch, n, square)", 1, 2);
  ASSERT_TRUE(database->Write([&](Connection& db) -> Status {
    TRY(db.RunScript("CREATE TABLE t (batch BIGINT, n BIGINT, square BIGINT, UNIQUE (batch, n))"));
    for (size_t row_count = 0; row_count <= 2 * BulkInsert::kMaxStatementRows + 1; ++row_count) {
      TRY(insert.InsertRows(db, {row_count}, row_count, [](size_t row, std::vector<Param>& params) {
        params.insert(params.end(), {row, row * row});
      }));
      const auto correct_count = TRY(db.QueryInteger(
          "SELECT COUNT(*) FROM t WHERE batch = $1 AND n < $1 AND square = n * n", {row_count}));
      EXPECT_EQ(correct_count, static_cast<int64_t>(row_count));
    }
    return {};
  }));
}

}  // namespace
}  // namespace testscope::store
