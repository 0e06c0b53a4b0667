#include "analysis/delivery/suite_duration.h"

#include <map>
#include <string_view>

#include "analysis/core/prefetch.h"
#include "analysis/core/statistics.h"

namespace testscope::analysis {
namespace {

bool IsSuiteDurationSample(const Entry& entry) {
  return entry.is_complete && !entry.is_partial_rerun && entry.wall_time > Millis(0);
}

std::optional<StageSlowdown> FindLargestStageSlowdown(const Scope& cycle) {
  struct StageDurations {
    std::vector<Millis> previous, current;
  };
  std::map<std::string_view, StageDurations> by_name;
  for (size_t index = 0; index < cycle.entries.size(); ++index) {
    __builtin_prefetch(&GetElementAhead(cycle.entries, index, 16)->run->stages);
    PrefetchFirstItems(std::span(GetElementAhead(cycle.entries, index, 8)->run->stages));
    const Entry* entry = cycle.entries[index];
    if (entry->period == Period::kEarlier || !IsSuiteDurationSample(*entry)) continue;
    for (const Stage& stage : entry->run->stages) {
      if (stage.name.empty() || stage.wall_time <= Millis(0)) continue;
      auto& [previous, current] = by_name[stage.name];
      (entry->period == Period::kCurrent ? current : previous).push_back(stage.wall_time);
    }
  }
  std::optional<StageSlowdown> slowdown;
  for (const auto& [name, durations] : by_name) {
    const OptionalDuration before = ComputeMedian(durations.previous),
                           after = ComputeMedian(durations.current);
    if (!before || !after || !IsSignificantlySlower(*before, *after)) continue;
    if (slowdown && *after - *before <= slowdown->current - slowdown->previous) continue;
    slowdown = StageSlowdown{std::string(name), *before, *after};
  }
  return slowdown;
}

}  // namespace

double SumCiMinutes(std::span<const Entry* const> entries) {
  Millis total{};
  for (const Entry* entry : entries) total += entry->ci_time;
  return ToMinutes(total);
}

std::vector<Millis> CollectSuiteDurations(std::span<const Entry* const> entries) {
  std::vector<Millis> durations;
  for (const Entry* entry : entries) {
    if (IsSuiteDurationSample(*entry)) durations.push_back(entry->wall_time);
  }
  return durations;
}

void MeasureSuiteDuration(const Scope& cycle, CycleDelivery& row) {
  const std::vector<Millis> durations = CollectSuiteDurations(cycle.GetEntriesIn(Period::kCurrent));
  row.suite_median = ComputeMedian(durations);
  row.suite_p90 = ComputePercentile(durations, 90);
  row.prev_suite_median =
      ComputeMedian(CollectSuiteDurations(cycle.GetEntriesIn(Period::kPrevious)));
  row.stage_slowdown = FindLargestStageSlowdown(cycle);
}

}  // namespace testscope::analysis
