#include "analysis/delivery/failing_intervals.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "analysis/core/statistics.h"
#include "analysis/delivery/pending_stages.h"

namespace testscope::analysis {
namespace {

// Returns the earliest time at which the trunk had a status, ignoring retired lanes without a run
// after `from`.
std::optional<Instant> FindFirstStatusTime(const Scope& scope, Instant from) {
  std::optional<Instant> first_status_time;
  for (const Lane* lane : scope.lanes) {
    if (lane->retired && lane->entries.back()->start() <= from) continue;
    const auto entry = std::ranges::find_if(lane->entries, DeterminesTrunkStatus);
    if (entry == lane->entries.end()) continue;
    first_status_time = std::min((*entry)->start(), first_status_time.value_or(Instant::max()));
  }
  return first_status_time;
}

// Returns the percentage of the time between `from` and `until` in which the trunk was failing.
// `intervals` must be sorted by start time.
Percent ComputeFailingPercent(const Scope& scope, std::span<const FailingInterval> intervals,
                              Instant from, Instant until) {
  const std::optional<Instant> first_status_time = FindFirstStatusTime(scope, from);
  if (!first_status_time) return std::nullopt;
  from = std::max(from, *first_status_time);
  Millis failing_time{};
  Instant counted_until = from;
  for (const FailingInterval& interval : intervals) {
    const Instant start = std::max(interval.from, counted_until);
    counted_until = std::max(counted_until, std::min(interval.until, until));
    failing_time += std::max(counted_until - start, Millis(0));
  }
  return ComputePercent(failing_time.count(), (until - from).count());
}

}  // namespace

bool DeterminesTrunkStatus(const Entry* entry) {
  return entry->on_trunk && (entry->passed() || entry->failed()) &&
         !entry->is_rerun_of_older_commit && !entry->has_skipped_all_tests;
}

std::vector<FailingInterval> FindFailingIntervals(const Context& context, const Scope& scope) {
  std::vector<FailingInterval> intervals;
  for (const Lane* lane : scope.lanes) {
    const Instant end = lane->retired ? lane->entries.back()->start() : context.query().until;
    bool is_failing = false;
    PendingStages pending_stages;
    for (const Entry* entry : lane->entries) {
      if (!DeterminesTrunkStatus(entry)) {
        if (is_failing && entry->on_trunk) pending_stages.AddOtherRun(*entry);
      } else if (entry->failed()) {
        pending_stages.AddFailedRun(*entry);
        if (std::exchange(is_failing, true)) continue;
        intervals.push_back({std::string(lane->cycle), std::string(lane->environment),
                             entry->start(), end, entry->run->id});
      } else if (is_failing) {
        pending_stages.AddPassedRun(*entry);
        is_failing = !pending_stages.empty() ||
                     context.streaks.lacks_failing_test[context.timeline.IndexOf(*entry)];
        if (is_failing) continue;
        intervals.back().until = entry->start();
        intervals.back().recovery_run = entry->run->id;
      }
    }
  }
  return intervals;
}

void MeasureFailingTime(const Context& context, const Scope& scope, DeliveryMetrics& metrics) {
  const Query& query = context.query();
  std::vector<FailingInterval> intervals = FindFailingIntervals(context, scope);
  std::ranges::sort(intervals, {}, &FailingInterval::from);
  metrics.red_pct = ComputeFailingPercent(scope, intervals, query.from, query.until);
  metrics.prev_red_pct = ComputeFailingPercent(scope, intervals, query.previous_from(), query.from);
  for (const FailingInterval& interval : intervals) {
    if (interval.until <= query.from) continue;
    metrics.longest_failing_time =
        std::max(metrics.longest_failing_time, OptionalDuration(interval.until - interval.from));
  }
}

}  // namespace testscope::analysis
