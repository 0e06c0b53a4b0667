#include "store/tables/badges.h"

#include "base/hash.h"

namespace testscope::store {

Result<std::optional<std::string>> FindBadgeKey(Connection& db, ProjectId project) {
  return db.QueryBytes("SELECT key FROM badges WHERE project = $1", {project});
}

Result<std::string> EnableBadges(Connection& db, ProjectId project) {
  auto existing_key = TRY(FindBadgeKey(db, project));
  if (existing_key) return *std::move(existing_key);
  std::string key = GenerateRandomHex(16);
  TRY(db.Execute("INSERT INTO badges (project, key) VALUES ($1, $2)", {project, key}));
  return key;
}

Status DisableBadges(Connection& db, ProjectId project) {
  return db.Execute("DELETE FROM badges WHERE project = $1", {project});
}

Result<std::optional<std::string>> FindProjectByBadgeKey(Connection& db, std::string_view key) {
  return db.QueryBytes(
      "SELECT p.name FROM badges b JOIN projects p ON p.id = b.project WHERE b.key = $1", {key});
}

}  // namespace testscope::store
