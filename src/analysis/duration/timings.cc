#include "analysis/duration/timings.h"

#include <algorithm>
#include <chrono>

#include "analysis/core/statistics.h"

namespace testscope::analysis {

bool Timing::IsUnstable() const {
  return sample_count >= 5 && p95 >= 3 * median && p95 - median >= std::chrono::seconds(1);
}

TimingQuantiles GetQuantileRanks(size_t sample_count) {
  return {(sample_count - 1) / 2, sample_count / 2, GetPercentileRank(sample_count, 95)};
}

Timing MakeTiming(size_t sample_count, const TimingQuantiles& values) {
  return {static_cast<int64_t>(sample_count), Millis((values[0] + values[1]) / 2),
          Millis(values[2])};
}

Timing ComputeTiming(std::vector<uint32_t> durations_ms) {
  if (durations_ms.empty()) return {};
  TimingQuantiles quantiles = GetQuantileRanks(durations_ms.size());
  uint32_t* range_begin = durations_ms.data();
  for (size_t& quantile : quantiles) {
    uint32_t* const nth = durations_ms.data() + quantile;
    std::nth_element(range_begin, nth, durations_ms.data() + durations_ms.size());
    range_begin = nth;
    quantile = *nth;
  }
  return MakeTiming(durations_ms.size(), quantiles);
}

}  // namespace testscope::analysis
