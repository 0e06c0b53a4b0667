#include "analysis/delivery/delivery.h"

#include <algorithm>
#include <functional>

#include "analysis/delivery/failing_intervals.h"
#include "analysis/delivery/first_try.h"
#include "analysis/delivery/suite_duration.h"
#include "analysis/delivery/time_to_fix.h"

namespace testscope::analysis {
namespace {

void MeasureCiTime(const Scope& scope, DeliveryMetrics& metrics) {
  metrics.run_count = std::ssize(scope.GetEntriesIn(Period::kCurrent));
  metrics.ci_minutes = SumCiMinutes(scope.GetEntriesIn(Period::kCurrent));
  metrics.prev_ci_minutes = SumCiMinutes(scope.GetEntriesIn(Period::kPrevious));
}

CycleDelivery MeasureCycleDelivery(const Context& context, const Scope& cycle,
                                   const DeliveryMetrics& all_cycles) {
  CycleDelivery row;
  row.cycle = cycle.cycle;
  if (context.timeline.cycles.size() == 1) {
    static_cast<DeliveryMetrics&>(row) = all_cycles;
  } else {
    MeasureTimeToFix(FindFixStreaks(context, cycle), row);
    MeasureCiTime(cycle, row);
    MeasureFailingTime(context, cycle, row);
    MeasureFirstTryPassRate(cycle, row);
  }
  MeasureSuiteDuration(cycle, row);
  return row;
}

}  // namespace

Delivery MeasureDelivery(const Context& context) {
  const Scope& all_cycles = context.timeline.all;
  Delivery delivery;
  delivery.default_branch = context.timeline.trunk;
  const FixStreaks fix_streaks = FindFixStreaks(context, all_cycles);
  MeasureTimeToFix(fix_streaks, delivery);
  ListFixesAndOpenFailures(context, fix_streaks, delivery);
  MeasureCiTime(all_cycles, delivery);
  MeasureFailingTime(context, all_cycles, delivery);
  delivery.first_try_failures = MeasureFirstTryPassRate(all_cycles, delivery);

  delivery.failing_intervals = FindFailingIntervals(context, all_cycles);
  std::erase_if(delivery.failing_intervals, [&](const FailingInterval& interval) {
    return interval.until <= context.query().from;
  });
  std::ranges::stable_sort(delivery.failing_intervals, {}, [](const FailingInterval& interval) {
    return interval.from - interval.until;
  });

  for (const Scope& cycle : context.timeline.cycles) {
    const bool retired = std::ranges::all_of(cycle.lanes, &Lane::retired);
    if (retired && cycle.entries.back()->period == Period::kEarlier) continue;
    delivery.cycles.push_back(MeasureCycleDelivery(context, cycle, delivery));
  }
  std::ranges::stable_sort(delivery.cycles, std::greater(), &CycleDelivery::ci_minutes);
  return delivery;
}

}  // namespace testscope::analysis
