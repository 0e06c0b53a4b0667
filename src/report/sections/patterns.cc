
#include <cctype>
#include <vector>

#include "base/format.h"
#include "report/document/text_format.h"
#include "report/sections/sections.h"

namespace testscope::report::sections {
namespace {

void AddFailureRateChart(Section& section, const char* dimension, Unit label_unit,
                         const std::vector<analysis::RunGroup>& slices, Chart::Kind kind,
                         size_t row_limit) {
  if (slices.size() < 2) return;
  const std::string title = Format("Red runs by {}", dimension);
  std::string heading = dimension;
  heading[0] = static_cast<char>(std::toupper(heading[0]));
  section.AddTable(FillTable({title,
                              {{heading, label_unit}, {"Runs"}, {"Red"}, {"Red share", kPercent}},
                              kCharts,
                              {{Format("Share of red runs by {}", dimension), kind, {3}, {kRed}}}},
                             slices, row_limit, [](const analysis::RunGroup& slice) -> Row {
                               return {slice.label, slice.runs, slice.red_runs, slice.red_pct()};
                             }));
}

// Returns all 24 hours, so that an hour without runs appears as a gap in the chart.
std::vector<analysis::RunGroup> FillMissingHours(
    const std::vector<analysis::RunGroup>& hours_with_runs) {
  std::vector<analysis::RunGroup> hours(24);
  for (const analysis::RunGroup& slice : hours_with_runs) hours[slice.hour] = slice;
  for (size_t hour = 0; hour < hours.size(); ++hour) hours[hour].label = Format("{:02}:00", hour);
  return hours;
}

Table BuildCaughtBugsTable(const analysis::TestList& tests, size_t row_limit) {
  return FillTable(
      {"Caught real bugs",
       {{"Test", kName}, {"Cycle", kName}, {"Failures from bugs"}, {"Besides", kText}}},
      tests, row_limit, [](const analysis::ListedTest& listed_test) -> Row {
        return {listed_test.test.full_name(), listed_test.test.cycle(), listed_test.count,
                listed_test.detail};
      });
}

}  // namespace

Table BuildRepeatedErrorsTable(const analysis::Patterns& patterns, size_t row_limit) {
  return FillTable(
      {"Repeated errors", {{"Message", kName}, {"Failures"}, {"Tests"}, {"Cause", kText}}},
      patterns.repeated_errors, row_limit, [](const analysis::RepeatedError& error) -> Row {
        return {error.message, error.count, error.tests,
                error.marked_cause ? GetCauseLabel(*error.marked_cause) : ""};
      });
}

Section BuildPatternsSection(const Report& report, size_t row_limit) {
  const analysis::Patterns& patterns = report.patterns;
  Section section{"Failure patterns"};
  for (const std::string& finding : patterns.group_findings) {
    if (section.notes.size() < 3) section.notes.push_back(ToSingleLine(finding));
  }
  if (report.signal.red_runs > 0) {
    if (patterns.by_hour.size() > 1) {
      AddFailureRateChart(section, "hour", kText, FillMissingHours(patterns.by_hour), kColumns,
                          kNoRowLimit);
    }
    AddFailureRateChart(section, "weekday", kText, patterns.by_weekday, kBars, kNoRowLimit);
    AddFailureRateChart(section, "environment", kName, patterns.by_environment, kBars, row_limit);
  }
  section.AddTable(BuildTestsTable("Where failures concentrate", patterns.top_tests, row_limit));
  section.AddTable(BuildRepeatedErrorsTable(patterns, row_limit));
  section.AddTable(BuildTestsTable("Unstable timing", patterns.unstable_timing, row_limit));
  section.AddTable(BuildCaughtBugsTable(patterns.caught_bugs, row_limit));
  section.AddTable(BuildTestsTable("Raised only false alarms", patterns.only_noise, row_limit));
  return section;
}

}  // namespace testscope::report::sections
