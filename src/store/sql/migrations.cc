#include "store/sql/migrations.h"

#include <algorithm>
#include <set>
#include <string>

namespace testscope::store {
namespace {

using MigrationNames = std::set<std::string, std::less<>>;

Result<MigrationNames> ReadAppliedMigrations(Connection& db, std::span<const EmbeddedFile> files) {
  MigrationNames applied;
  TRY(db.Query("SELECT name FROM migrations", {}, [&](const Row& row) -> Status {
    if (std::ranges::find(files, row.GetBytes(0), &EmbeddedFile::name) == files.end()) {
      return InvalidInput(
          "the store was written by a newer Testscope (it has migration {}); upgrade",
          row.GetBytes(0));
    }
    applied.insert(row.GetText(0));
    return {};
  }));
  return applied;
}

}  // namespace

Status ApplyMigrations(Database& database, std::span<const EmbeddedFile> files) {
  // Checking in a read transaction first avoids waiting for the write lock if the store is up to
  // date.
  if (const auto applied = ReadAppliedMigrations(*TRY(database.BeginRead()), files);
      applied && applied->size() == files.size()) {
    return {};
  }
  return database.Write([&](Connection& db) -> Status {
    TRY(db.RunScript("CREATE TABLE IF NOT EXISTS migrations (name TEXT NOT NULL PRIMARY KEY)"));
    const MigrationNames applied = TRY(ReadAppliedMigrations(db, files));
    for (const EmbeddedFile& file : files) {
      if (applied.contains(file.name)) continue;
      TRY(AddErrorContext(file.name, db.RunScript(file.bytes)));
      TRY(db.Execute("INSERT INTO migrations (name) VALUES ($1)", {file.name}));
    }
    return {};
  });
}

}  // namespace testscope::store
