#include "store/tables/quarantines.h"

namespace testscope::store {

Result<std::vector<Quarantine>> ListQuarantines(Connection& db, ProjectId project) {
  std::vector<Quarantine> quarantines;
  TRY(db.Query(
      "SELECT id, fingerprint, since, expires, reason, owner, added_by, automatic, released, "
      "released_by, release_reason FROM quarantines WHERE project = $1 ORDER BY id",
      {project}, [&](const Row& row) -> Status {
        const auto get_optional_time = [&](int column) {
          return row.IsNull(column) ? std::nullopt : std::optional(row.GetTime(column));
        };
        quarantines.push_back({row.GetInteger(0), row.GetAs<FingerprintId>(1), row.GetTime(2),
                               get_optional_time(3), row.GetText(4), row.GetText(5), row.GetText(6),
                               row.GetAs<bool>(7), get_optional_time(8), row.GetText(9),
                               row.GetText(10)});
        return {};
      }));
  return quarantines;
}

Result<QuarantineIndex> LoadQuarantineIndex(Connection& db, ProjectId project,
                                            const Catalog& catalog) {
  return QuarantineIndex(TRY(ListQuarantines(db, project)), catalog);
}

Result<int64_t> AddQuarantine(Connection& db, ProjectId project, const Quarantine& quarantine) {
  const int64_t id =
      TRY(db.QueryInteger("SELECT MAX(id) FROM quarantines WHERE project = $1", {project}))
          .value_or(0) +
      1;
  TRY(db.Execute(
      "INSERT INTO quarantines (project, id, fingerprint, since, expires, reason, owner, added_by, "
      "automatic) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
      {project, id, quarantine.fingerprint, quarantine.started_at, quarantine.expires_at,
       quarantine.reason, quarantine.owner, quarantine.added_by, quarantine.automatic}));
  return id;
}

Status ReleaseQuarantine(Connection& db, ProjectId project, int64_t id, Instant released_at,
                         std::string_view released_by, std::string_view reason) {
  return db.Execute(
      "UPDATE quarantines SET released = $3, released_by = $4, release_reason = $5 "
      "WHERE project = $1 AND id = $2 AND released IS NULL",
      {project, id, released_at, released_by, reason});
}

Result<QuarantinePolicy> ReadQuarantinePolicy(Connection& db, ProjectId project) {
  QuarantinePolicy policy;
  TRY(db.Query(
      "SELECT enabled, min_rate_pct, release_after_passes, max_tests FROM quarantine_policies "
      "WHERE project = $1",
      {project}, [&](const Row& row) -> Status {
        policy = {row.GetAs<bool>(0), row.GetInteger(1), row.GetInteger(2), row.GetInteger(3)};
        return {};
      }));
  return policy;
}

Status SaveQuarantinePolicy(Connection& db, ProjectId project, const QuarantinePolicy& policy) {
  return db.Execute(
      "INSERT INTO quarantine_policies (project, enabled, min_rate_pct, release_after_passes, "
      "max_tests) VALUES ($1, $2, $3, $4, $5) ON CONFLICT (project) DO UPDATE SET enabled = $2, "
      "min_rate_pct = $3, release_after_passes = $4, max_tests = $5",
      {project, policy.enabled, policy.min_rate_pct, policy.release_after_passes,
       policy.max_tests});
}

}  // namespace testscope::store
