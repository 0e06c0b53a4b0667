#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/cache/failure_mode_cache.h"

namespace testscope::analysis {

// Loads the failure modes of single results on demand. The first request for a run reads its jobs,
// so decide from the digest whether a mode is needed. `history` and `cache` must outlive the
// loader. This class is not thread-safe.
class FailureModeLoader {
 public:
  FailureModeLoader(const History& history, FailureModeCache& cache)
      : history_(history), cache_(cache) {}

  // Returns the mode of each failed attempt of `test` in `run`, in the order of jobs and attempts.
  Result<std::vector<SharedFailureMode>> LoadAttemptModes(const Run& run, TestId test);
  // Does the same for each of `runs`, which must be distinct, with few queries.
  Result<std::vector<std::vector<SharedFailureMode>>> LoadModesInRuns(
      std::span<const Run* const> runs, TestId test);
  // Caches the modes of `tests` in `run` with few queries, which makes later requests faster.
  Status PreloadModes(const Run& run, std::span<const TestId> tests);

  // Returns the failed attempt that represents the result of `test` in `run`: the last one whose
  // headline is the result's `message`. If `test` has none, its failure is empty.
  Result<FailedAttempt> FindResultAttempt(const Run& run, TestId test, std::string_view message);
  // Returns the mode of that attempt.
  Result<SharedFailureMode> LoadResultMode(const Run& run, TestId test, std::string_view message);

 private:
  struct LoadedRun {
    FailureModeCache::Attempts attempts;
    std::vector<const FailedAttempt*> sorted_by_test;
  };

  Status LoadRuns(std::span<const Run* const> runs);
  // `run` must be loaded.
  std::span<const FailedAttempt* const> GetAttempts(const Run& run, TestId test) const;
  TestId GetTest(const FailedAttempt* attempt) const {
    return history_.catalog().test_of(attempt->fingerprint);
  }

  const History& history_;
  FailureModeCache& cache_;
  absl::flat_hash_map<RunId, LoadedRun> runs_;
};

// Returns whether `mode` is the same as one of `known_modes`, which are modes of the same test.
bool MatchesAnyMode(const FailureMode& mode, std::span<const SharedFailureMode> known_modes);

}  // namespace testscope::analysis
