#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/time.h"

namespace testscope::analysis {

// The duration statistics of a test's passing results. They are exact for any number of samples.
struct Timing {
  int64_t sample_count = 0;  // If 0, the other fields are not meaningful.
  Millis median{};
  Millis p95{};

  // Returns true if there are at least five samples, and `p95` is at least three times `median` and
  // at least one second longer.
  bool IsUnstable() const;
};

// The ranks of the lower median, upper median and 95th percentile, or the durations in milliseconds
// at those ranks.
using TimingQuantiles = std::array<size_t, 3>;
TimingQuantiles GetQuantileRanks(size_t sample_count);
Timing MakeTiming(size_t sample_count, const TimingQuantiles& values);

Timing ComputeTiming(std::vector<uint32_t> durations_ms);

}  // namespace testscope::analysis
