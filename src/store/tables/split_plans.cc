#include "store/tables/split_plans.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "base/compress.h"
#include "base/limits.h"
#include "base/text.h"

namespace testscope::store {
namespace {

Result<std::vector<int64_t>> DecodeSplitWeights(std::string_view encoded, size_t file_count) {
  const std::string text = TRY(DecompressZstd(encoded, limits::kMaxRequestBytes));
  std::vector<int64_t> weights;
  for (const auto number : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    weights.push_back(ParseInteger({number.data(), number.size()}).value_or(0));
  }
  if (weights.size() != file_count) return Fail(ErrorKind::kCorrupt, "a split plan is damaged");
  return weights;
}

}  // namespace

Result<std::vector<int64_t>> GetOrInsertWeights(Connection& db, ProjectId project,
                                                std::string_view request_hash,
                                                const std::vector<int64_t>& proposed_weights,
                                                Instant now, Instant expires_at) {
  TRY(db.Execute("DELETE FROM split_plans WHERE project = $1 AND kept_until < $2", {project, now}));
  const std::string encoded_weights = CompressZstd(absl::StrJoin(proposed_weights, " "));
  TRY(
      db.Execute("INSERT INTO split_plans (project, request_hash, kept_until, weights) VALUES ($1, "
                 "$2, $3, $4) "
                 "ON CONFLICT (project, request_hash) DO UPDATE SET kept_until = $3",
                 {project, request_hash, expires_at, Blob{encoded_weights}}));
  const auto stored_weights =
      TRY(db.QueryBytes("SELECT weights FROM split_plans WHERE project = $1 AND request_hash = $2",
                        {project, request_hash}));
  return DecodeSplitWeights(stored_weights.value_or(""), proposed_weights.size());
}

Status SetSplitPlanFiles(Connection& db, ProjectId project, std::string_view request_hash,
                         std::string_view run_key, std::span<const std::string> files) {
  const std::string encoded_files = CompressZstd(JoinText(files, "\n"));
  TRY(
      db.Execute("UPDATE split_plans SET run_key = $3, files = $4 "
                 "WHERE project = $1 AND request_hash = $2 AND files IS NULL",
                 {project, request_hash, run_key, Blob{encoded_files}}));
  return {};
}

Result<std::vector<StoredSplitPlan>> ListSplitPlans(Connection& db, ProjectId project,
                                                    std::string_view run_key) {
  std::vector<StoredSplitPlan> plans;
  TRY(db.Query(
      "SELECT files, weights FROM split_plans "
      "WHERE project = $1 AND run_key = $2 AND files IS NOT NULL ORDER BY request_hash",
      {project, run_key}, [&](const Row& row) -> Status {
        const std::string text = TRY(DecompressZstd(row.GetBytes(0), limits::kMaxRequestBytes));
        StoredSplitPlan& plan = plans.emplace_back();
        plan.files = absl::StrSplit(text, '\n', absl::SkipEmpty());
        plan.weights = TRY(DecodeSplitWeights(row.GetBytes(1), plan.files.size()));
        return {};
      }));
  return plans;
}

Result<bool> HasWeights(Connection& db, ProjectId project, std::string_view request_hash,
                        Instant now) {
  const auto expires_at_ms = TRY(
      db.QueryInteger("SELECT kept_until FROM split_plans WHERE project = $1 AND request_hash = $2",
                      {project, request_hash}));
  return expires_at_ms && FromEpochMillis(*expires_at_ms) >= now;
}

}  // namespace testscope::store
