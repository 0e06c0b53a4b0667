#include "analysis/core/statistics.h"

#include <algorithm>

namespace testscope::analysis {
namespace {

Millis SelectByRank(std::vector<Millis>& durations, size_t rank) {
  std::ranges::nth_element(durations, durations.begin() + static_cast<ptrdiff_t>(rank));
  return durations[rank];
}

Millis SumMiddleValues(std::vector<Millis>& durations) {
  return SelectByRank(durations, (durations.size() - 1) / 2) +
         SelectByRank(durations, durations.size() / 2);
}

}  // namespace

std::optional<double> ComputePercent(int64_t part, int64_t total) {
  if (total <= 0) return std::nullopt;
  return 100.0 * static_cast<double>(part) / static_cast<double>(total);
}

std::optional<Millis> ComputeMedian(std::vector<Millis> durations) {
  if (durations.empty()) return std::nullopt;
  return SumMiddleValues(durations) / 2;
}

std::optional<double> ComputeMedianSeconds(std::vector<Millis> durations) {
  if (durations.empty()) return std::nullopt;
  return static_cast<double>(SumMiddleValues(durations).count()) / 2000;
}

std::optional<Millis> ComputePercentile(std::vector<Millis> durations, int percent) {
  if (durations.empty()) return std::nullopt;
  return SelectByRank(durations, GetPercentileRank(durations.size(), percent));
}

bool IsSignificantlySlower(Millis before, Millis after) {
  const Millis increase = after - before;
  return increase >= Millis(20) && increase * 20 >= before;
}

double ToMinutes(FractionalMillis duration) { return duration.count() / 60'000; }

}  // namespace testscope::analysis
