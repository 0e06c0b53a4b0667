#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "analysis/cache/duration_ranker.h"
#include "analysis/core/digest.h"
#include "analysis/duration/timings.h"

namespace testscope::analysis {

// Maintains the exact Timing of every test over a set of runs. Updating to a similar set costs time
// proportional to the difference, plus an occasional full recomputation for a few tests.
class DurationWindow {
 public:
  // Digests sorted by ascending address. Each must be owned by a shared_ptr.
  using Runs = std::span<const RunDigest* const>;
  using OwnedRuns = std::vector<std::shared_ptr<const RunDigest>>;

  // Returns true if updating to `runs` would add and remove at most `max_changes` durations.
  bool IsWithinDistance(Runs runs, size_t max_changes) const;
  // Updates the window to `runs`. Returns the TestSet words for which the caller must then
  // recompute tests() with RankDurations. The size of the result depends only on `id_limit`.
  std::vector<bool> UpdateRuns(Runs runs, size_t id_limit);
  std::span<RankedDurations> tests() { return tests_; }
  // Returns the timings, indexed by TestId.
  std::vector<Timing> ComputeTimings(size_t id_limit) const;

  // Excludes the digests that the window keeps alive.
  size_t memory_bytes() const { return tests_.size() * sizeof(RankedDurations); }

 private:
  void ApplyRunChanges(Runs runs);

  OwnedRuns runs_;  // Sorted by ascending address.
  std::vector<RankedDurations> tests_;
};

}  // namespace testscope::analysis
