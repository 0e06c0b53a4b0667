#include "store/sql/schema.h"

#include "store/sql/database.h"

namespace testscope::store {

Result<std::vector<TableSchema>> ListTables() {
  const auto empty_store = TRY(OpenDatabase({}));
  const auto db = TRY(empty_store->BeginRead());
  std::vector<TableSchema> tables;
  TRY(
      db->Query("SELECT t.name, c.name, c.type FROM sqlite_schema t, pragma_table_info(t.name) c "
                "WHERE t.type = 'table' AND t.name <> 'migrations' ORDER BY t.rowid, c.cid",
                {}, [&](const Row& row) -> Status {
                  if (tables.empty() || tables.back().name != row.GetBytes(0))
                    tables.push_back({row.GetText(0)});
                  tables.back().columns.push_back(row.GetText(1));
                  tables.back().types.push_back(row.GetBytes(2) == "BIGINT" ? ColumnType::kInteger
                                                : row.GetBytes(2) == "TEXT" ? ColumnType::kText
                                                                            : ColumnType::kBytes);
                  return {};
                }));
  return tables;
}

}  // namespace testscope::store
