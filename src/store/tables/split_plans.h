#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/ids.h"
#include "store/sql/database.h"

namespace testscope::store {

// Returns the weights that the first caller proposed for `request_hash`, and retains them at least
// until `expires_at`. It also deletes the plans that expired before `now`.
Result<std::vector<int64_t>> GetOrInsertWeights(Connection& db, ProjectId project,
                                                std::string_view request_hash,
                                                const std::vector<int64_t>& proposed_weights,
                                                Instant now, Instant expires_at);

// Returns whether unexpired weights are stored for `request_hash`.
Result<bool> HasWeights(Connection& db, ProjectId project, std::string_view request_hash,
                        Instant now);

// Attaches the CI run's id and the file names to the plan of `request_hash`, unless it has them.
Status SetSplitPlanFiles(Connection& db, ProjectId project, std::string_view request_hash,
                         std::string_view run_key, std::span<const std::string> files);

struct StoredSplitPlan {
  std::vector<std::string> files;
  std::vector<int64_t> weights;  // One for each file.
};

// Returns the plans that were requested for the CI run `run_key`.
Result<std::vector<StoredSplitPlan>> ListSplitPlans(Connection& db, ProjectId project,
                                                    std::string_view run_key);

}  // namespace testscope::store
