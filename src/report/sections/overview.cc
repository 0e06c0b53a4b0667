#include "report/sections/sections.h"

namespace testscope::report::sections {

Section BuildOverviewSection(const Report& report, size_t row_limit) {
  const analysis::Kpis& kpis = report.kpis;
  Section section{"Overview",
                  {{"Health score", kCount, kpis.health_score},
                   {"Pass rate", kPercent, kpis.pass_rate, kpis.prev_pass_rate},
                   {"Runs", kCount, kpis.runs, MakePreviousValueCell(report, kpis.prev_runs)},
                   {"Green runs", kPercent, kpis.green_pct(), kpis.prev_green_pct()},
                   {"Line coverage", kPercent, kpis.coverage_pct, kpis.prev_coverage_pct}}};
  section.AddTable(FillTable(
      {"Runs by day",
       {{"Day", kText}, {"Runs"}, {"Green"}, {"Red"}, {"Pass rate", kPercent}},
       kCharts,
       {{"Pass rate by day", kLines, {4}}, {"Runs by day", kColumns, {2, 3}, {kGreen, kRed}}}},
      report.trend, kNoRowLimit, [](const TrendDay& day) -> Row {
        return {day.day, day.runs, day.green_runs, day.red_runs, day.pass_rate};
      }));
  section.AddTable(FillTable({"Cycles",
                              {{"Cycle", kName},
                               {"Runs"},
                               {"Green"},
                               {"Pass rate", kPercent},
                               {"Before", kPercent},
                               {"Failing"},
                               {"Newly flaky"},
                               {"Fixed"},
                               {"Slower"},
                               {"Health"}}},
                             report.cycles, row_limit, [](const analysis::CycleKpis& row) -> Row {
                               const analysis::Kpis& cycle_kpis = row.kpis;
                               return {row.cycle,
                                       cycle_kpis.runs,
                                       cycle_kpis.green_runs,
                                       cycle_kpis.pass_rate,
                                       cycle_kpis.prev_pass_rate,
                                       cycle_kpis.failing_tests,
                                       cycle_kpis.newly_flaky,
                                       cycle_kpis.fixed,
                                       cycle_kpis.slower,
                                       cycle_kpis.health_score};
                             }));
  return section;
}

Section BuildChangesSection(const Report& report, size_t row_limit) {
  Section section{"What changed"};
  section.AddTable(
      FillTable({"Findings", {{"Cycle", kName}, {"Finding", kName}, {"Detail", kText}}},
                report.findings, row_limit, [](const analysis::Finding& finding) -> Row {
                  return {finding.cycle, finding.title, finding.detail};
                }));
  section.AddTable(BuildTestsTable("Still failing", report.still_failing, row_limit));
  section.AddTable(FillTable(
      {"Broken tests", {{"Test", kName}, {"Cycle", kName}, {"Failing runs"}, {"Since", kText}}},
      report.flaky.broken, row_limit, [&](const analysis::BrokenTest& broken_test) -> Row {
        return {broken_test.test.full_name(), broken_test.test.cycle(), broken_test.failing_runs,
                FormatLocalTime(report, broken_test.since)};
      }));
  section.AddTable(BuildTestsTable("Newly flaky", report.newly_flaky, row_limit));
  section.AddTable(BuildTestsTable("Fixed", report.fixed, row_limit));
  section.AddTable(BuildTestsTable("Got slower", report.slower, row_limit));
  return section;
}

}  // namespace testscope::report::sections
