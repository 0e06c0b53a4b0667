
#include "base/format.h"
#include "report/sections/sections.h"

namespace testscope::report::sections {

LocalInstant ToReportTime(const Report& report, Instant instant) {
  return TimeZone::Find(report.query.time_zone).value_or(TimeZone()).ToLocal(instant);
}

std::string FormatLocalTime(const Report& report, Instant instant) {
  return Format("{:%F %R}", ToReportTime(report, instant));
}

Cell MakePreviousValueCell(const Report& report, const Cell& previous_value) {
  return report.kpis.prev_runs > 0 ? previous_value : Cell();
}

Table BuildTestsTable(const char* title, const analysis::TestList& tests, size_t row_limit,
                      Table::DisplayMode display_mode) {
  return FillTable({title, {{"Test", kName}, {"Cycle", kName}, {"Detail", kName}}, display_mode},
                   tests, row_limit, [](const analysis::ListedTest& listed_test) -> Row {
                     return {listed_test.test.full_name(), listed_test.test.cycle(),
                             listed_test.detail};
                   });
}

}  // namespace testscope::report::sections
