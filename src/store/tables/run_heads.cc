#include "store/tables/run_heads.h"

#include "base/hash.h"

namespace testscope::store {

Result<RunIdRange> FindRunIdRange(Connection& db, ProjectId project) {
  // SQLite reads the end of an index only for a query with a single aggregate.
  const auto min_id =
      TRY(db.QueryInteger("SELECT MIN(id) FROM runs WHERE project = $1", {project}));
  const auto max_id =
      TRY(db.QueryInteger("SELECT MAX(id) FROM runs WHERE project = $1", {project}));
  return min_id && max_id ? RunIdRange{*min_id, *max_id + 1} : RunIdRange();
}

Result<std::vector<std::string>> ReadRunHeads(Connection& db, ProjectId project, RunIdRange ids) {
  std::vector<std::string> heads;
  TRY(db.Query("SELECT head FROM runs WHERE project = $1 AND id >= $2 AND id < $3",
               {project, ids.begin, ids.end}, [&](const Row& row) -> Status {
                 if (const std::string_view head = row.GetBytes(0); !head.empty())
                   heads.emplace_back(head);
                 return {};
               }));
  return heads;
}

Result<std::pair<uint64_t, uint64_t>> HashRunJobs(Connection& db, ProjectId project, RunId run) {
  std::pair<uint64_t, uint64_t> sum;  // A sum does not depend on the order of the rows.
  TRY(db.Query("SELECT id, head, attempts FROM jobs WHERE project = $1 AND run = $2",
               {project, run}, [&](const Row& row) -> Status {
                 const uint64_t seed = ComputeHash64(row.GetBytes(1), row.GetAs<uint64_t>(0));
                 const auto [low, high] = ComputeHash128(row.GetBytes(2), seed);
                 sum = {sum.first + low, sum.second + high};
                 return {};
               }));
  return sum;
}

}  // namespace testscope::store
