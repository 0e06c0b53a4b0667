#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/time.h"

namespace testscope::analysis {

// The functions that return an optional return nullopt if there is no data.
std::optional<double> ComputePercent(int64_t part, int64_t total);
// For an even count, the median is the mean of the two middle values. ComputeMedian truncates it to
// whole milliseconds.
std::optional<Millis> ComputeMedian(std::vector<Millis> durations);
std::optional<double> ComputeMedianSeconds(std::vector<Millis> durations);
std::optional<Millis> ComputePercentile(std::vector<Millis> durations, int percent);

// Returns the zero-based index of the nearest-rank percentile `percent` among `count` sorted
// values.
constexpr size_t GetPercentileRank(size_t count, int percent) {
  return (count * percent + 99) / 100 - 1;
}

// Returns true if `after` exceeds `before` by at least 20 ms and 5%.
bool IsSignificantlySlower(Millis before, Millis after);

using FractionalMillis = std::chrono::duration<double, std::milli>;
double ToMinutes(FractionalMillis duration);

}  // namespace testscope::analysis
