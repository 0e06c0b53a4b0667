#include "analysis/summary/trend.h"

#include <algorithm>

#include "analysis/core/statistics.h"
#include "analysis/delivery/suite_duration.h"
#include "analysis/suite/line_coverage.h"
#include "analysis/summary/totals.h"
#include "base/format.h"

namespace testscope::analysis {

void BuildTrend(const Context& context, const TimeZone& time_zone, Report& report) {
  const Query& query = context.query();
  const std::chrono::local_days first_day = time_zone.ToLocalDay(query.from + Millis(1));
  // Clamp to 0, because a time zone transition across midnight can move the date backward.
  const int64_t last_day_index =
      std::max<int64_t>((time_zone.ToLocalDay(query.until) - first_day).count(), 0);
  std::vector<Entries> days(last_day_index + 1);
  for (const Entry& entry : context.timeline.GetEntriesIn(Period::kCurrent)) {
    days[std::clamp<int64_t>((time_zone.ToLocalDay(entry.start()) - first_day).count(), 0,
                             last_day_index)]
        .push_back(&entry);
  }

  std::chrono::local_days date = first_day;
  for (const Entries& entries : days) {
    const Totals totals = ComputeTotals(context, entries);
    report.trend.push_back(
        {.day = Format("{:%F}", date),
         .from = std::max(query.from, time_zone.ToInstant(date)),
         .until = std::min(query.until, time_zone.ToInstant(date + std::chrono::days(1))),
         .runs = totals.run_count,
         .green_runs = totals.green_runs,
         .red_runs = totals.red_runs,
         .pass_rate = totals.pass_rate(),
         .median_duration = ComputeMedian(CollectSuiteDurations(entries)),
         .ci_minutes = SumCiMinutes(entries),
         .retried = totals.results.flaky,
         .executed = totals.results.executed(),
         .retry_pct = totals.retry_rate()});
    ++date;
  }
  AddCoverageTrend(context.timeline, days, report);
}

}  // namespace testscope::analysis
