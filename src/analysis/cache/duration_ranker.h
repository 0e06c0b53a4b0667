#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "analysis/cache/rank_range.h"
#include "analysis/core/digest.h"

namespace testscope::analysis {

// The order statistics of one test's passing durations. Durations are capped at
// RunDigest::kLongDurationMs.
struct RankedDurations {
  uint32_t count = 0;
  RankRange median_range, p95_range;
};

// Two disjoint lists of runs, and where to store the order statistics of the first list, of the
// second list and of their union. Each output is indexed by TestId. The last two are empty if there
// is only one list.
struct RankingRequest {
  std::array<std::span<const RunDigest* const>, 2> runs;
  std::array<std::span<RankedDurations>, 3> outputs;
};

// Computes the order statistics of the tests in each TestSet word that `selected_words` marks. It
// reads each duration once for all outputs.
void RankDurations(const RankingRequest& request, const std::vector<bool>& selected_words);

}  // namespace testscope::analysis
