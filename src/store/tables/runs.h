#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/run.h"
#include "store/codec/block.h"
#include "store/sql/database.h"
#include "store/tables/projects.h"

namespace testscope::store {

// Identifies all attempts of one CI run in one lane.
struct CiKey {
  std::string ci_run;  // Identical for all environments of the cycle.
  std::string environment;
};

Result<std::optional<RunId>> FindRunId(Connection& db, ProjectId project, const CiKey& key,
                                       uint32_t attempt);
// The run must not exist yet, and must be saved or deleted before the transaction ends.
Result<RunId> CreateRun(Connection& db, ProjectId project, const CiKey& key, uint32_t attempt);
// Finds or creates the run for `key` and `attempt`.
Result<RunId> EnsureRun(Connection& db, ProjectId project, const CiKey& key, uint32_t attempt);
Result<std::optional<CiKey>> FindCiKey(Connection& db, ProjectId project, RunId run);

// Returns the runs of `key`, ordered by attempt number.
Result<std::vector<RunId>> ListRunAttempts(Connection& db, ProjectId project, const CiKey& key);

// Returns all runs of `ci_run`, across environments and attempts.
struct CiRunPart {
  RunId run{};
  std::string environment;
  uint32_t attempt = 0;
};
Result<std::vector<CiRunPart>> ListCiRunParts(Connection& db, ProjectId project,
                                              std::string_view ci_run);

// Gives the run `id` the identity `key` and `attempt`, unless another run has it or `id` has a job
// other than `only_job`. Returns whether it did.
Result<bool> RekeyRun(Connection& db, ProjectId project, RunId id, JobId only_job, const CiKey& key,
                      uint32_t attempt);

// These functions update the branch counts and record the change under the current revision of
// `project`.
Status SaveRun(Connection& db, const Project& project, const Run& run, const Results& results,
               const std::optional<std::vector<KnownTest>>& known_tests_after);
Status SaveRunHead(Connection& db, const Project& project, const Run& run);
Status DeleteRun(Connection& db, const Project& project, RunId id);

// Returns nullopt if the run does not exist or has not been saved yet.
Result<std::optional<Run>> FindRun(Connection& db, ProjectId project, RunId id);
Result<std::vector<Run>> ListRunsChangedSince(Connection& db, ProjectId project, int64_t revision);

// Returns the encoded results of `run`, which DecodeResults can decode.
Result<std::string> ReadResultsBlock(Connection& db, ProjectId project, RunId run);
// Returns the encoded results of `run_count` runs with consecutive ids, starting at `first_run`.
Result<std::vector<std::string>> ReadResultsBlocks(Connection& db, ProjectId project,
                                                   RunId first_run, size_t run_count);
Result<Results> ReadResults(Connection& db, ProjectId project, RunId run);
Result<std::optional<std::vector<KnownTest>>> ReadKnownTestsAfterRun(Connection& db,
                                                                     ProjectId project, RunId run);

// Identifies the runs of one lane that count for one branch; see GetCountedBranch. The other runs
// of a pull request form a separate series.
enum class RunSeriesId : int64_t {};
RunSeriesId GetRunSeriesId(const Run& run);
RunSeriesId GetBranchSeriesId(const Run& run_in_lane, std::string_view branch);

// These return the nearest run of `series` before or after `run`. Local runs are included only if
// `run` is local.
Result<std::optional<Run>> FindPreviousRun(Connection& db, ProjectId project, RunSeriesId series,
                                           const Run& run);
Result<std::optional<Run>> FindNextRun(Connection& db, ProjectId project, RunSeriesId series,
                                       const Run& run);

}  // namespace testscope::store
