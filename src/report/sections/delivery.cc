

#include "base/format.h"
#include "report/sections/sections.h"

namespace testscope::report::sections {

Section BuildStabilitySection(const Report& report, size_t row_limit) {
  const analysis::Delivery& delivery = report.delivery;
  Section section{
      "Stability",
      {{"Median time to fix", kSeconds, delivery.median_fix_s, delivery.prev_median_fix_s},
       {"Open failures", kCount, delivery.open_failures},
       {"Default branch red", kPercent, delivery.red_pct, delivery.prev_red_pct},
       {"Longest red spell", kSeconds, delivery.longest_failing_time},
       {"Green at first try", kPercent, delivery.first_try_green_pct,
        delivery.prev_first_try_green_pct}}};
  if (delivery.open_failures > 0) {
    section.AddTable(FillTable(
        {"Open failures by age",
         {{"Age", kText}, {"Failures"}},
         kCharts,
         {{"Open failures by age", kBars, {1}, {kRed}}}},
        delivery.open_by_age, kNoRowLimit,
        [](const analysis::AgeBucket& bucket) -> Row { return {bucket.label, bucket.count}; }));
  }
  section.AddTable(FillTable(
      {"Oldest open failures",
       {{"Test", kName}, {"Cycle", kName}, {"Age", kSeconds}, {"Runs"}, {"Message", kName}}},
      delivery.oldest_open, row_limit, [](const analysis::OpenFailure& failure) -> Row {
        return {failure.test.full_name(), failure.test.cycle(), failure.age, failure.runs,
                failure.message};
      }));
  section.AddTable(FillTable({"Stability by cycle",
                              {{"Cycle", kName},
                               {"Fixes"},
                               {"Time to fix", kSeconds},
                               {"Open failures"},
                               {"Red time", kPercent},
                               {"Longest red", kSeconds},
                               {"First try", kPercent}}},
                             delivery.cycles, row_limit,
                             [](const analysis::CycleDelivery& cycle) -> Row {
                               return {cycle.cycle,
                                       cycle.fixes,
                                       cycle.median_fix_s,
                                       cycle.open_failures,
                                       cycle.red_pct,
                                       cycle.longest_failing_time,
                                       cycle.first_try_green_pct};
                             }));
  section.AddTable(FillTable(
      {"Fixes",
       {{"Test", kName}, {"Cycle", kName}, {"Fixed at", kText}, {"Time to fix", kSeconds}},
       kHidden},
      delivery.fixed_tests, row_limit, [&](const analysis::FixedFailure& fix) -> Row {
        return {fix.test.full_name(), fix.test.cycle(), FormatLocalTime(report, fix.fixed_at),
                fix.fixed_at - fix.since};
      }));
  return section;
}

Section BuildDurationSection(const Report& report, size_t row_limit) {
  const analysis::Delivery& delivery = report.delivery;
  Section section{"Suite and CI time",
                  {{"CI minutes", kMinutes, delivery.ci_minutes,
                    MakePreviousValueCell(report, delivery.prev_ci_minutes)}}};
  section.AddTable(FillTable(
      {"Time by day",
       {{"Day", kText}, {"Median suite time", kSeconds}, {"CI minutes", kMinutes}},
       kCharts,
       {{"Median suite time by day", kLines, {1}}, {"CI minutes by day", kColumns, {2}}}},
      report.trend, kNoRowLimit,
      [](const TrendDay& day) -> Row { return {day.day, day.median_duration, day.ci_minutes}; }));
  section.AddTable(FillTable(
      {"Time by cycle",
       {{"Cycle", kName},
        {"Median", kSeconds},
        {"Before", kSeconds},
        {"Slowest tenth", kSeconds},
        {"CI minutes", kMinutes},
        {"Stage that grew", kName}}},
      delivery.cycles, row_limit, [](const analysis::CycleDelivery& cycle) -> Row {
        const auto& stage = cycle.stage_slowdown;
        return {cycle.cycle,
                cycle.suite_median,
                cycle.prev_suite_median,
                cycle.suite_p90,
                cycle.ci_minutes,
                stage ? Format("{}: {} to {}", stage->name, FormatDuration(stage->previous),
                               FormatDuration(stage->current))
                      : ""};
      }));
  return section;
}

}  // namespace testscope::report::sections
