#include "report/writers/office.h"

#include <algorithm>

#include "base/format.h"
#include "report/document/rounding.h"

namespace testscope::report {

double ToOfficeNumber(double number, Unit unit) {
  if (unit == Unit::kPercent) return RoundPercent(number) / 100;
  return unit == Unit::kSeconds ? number / 86'400 : number;
}

const char* GetCellNumberFormat(Unit unit) {
  if (IsText(unit)) return "@";
  if (unit == Unit::kPercent) return "0.0#%";
  // Durations under one minute are shown with fractions of a second.
  if (unit == Unit::kSeconds) return "[<0.000694]s.00\"s\";[h]:mm:ss";
  return unit == Unit::kMinutes ? "#,##0.0" : "#,##0";
}

const char* GetAxisNumberFormat(Unit unit) {
  if (unit == Unit::kPercent) return "0.0#%";
  return unit == Unit::kSeconds ? GetCellNumberFormat(unit) : "General";
}

AxisRange GetValueAxisRange(const Table& table, const Chart& chart) {
  double max_value = 0;
  for (const Row& row : table.rows) {
    for (const size_t column : chart.columns)
      max_value = std::max(max_value, row[column].number.value_or(0));
  }
  if (table.columns[chart.columns[0]].unit != Unit::kPercent) return {.min_value = 0};
  return {.min_value = chart.kind == Chart::Kind::kLines && max_value > 50 ? std::nullopt
                                                                           : std::optional(0.0),
          .max_value = max_value > 95 && chart.kind != Chart::Kind::kBars ? std::optional(1.0)
                                                                          : std::nullopt};
}

std::string BuildSolidFillXml(uint32_t color) {
  return Format(R"(<a:solidFill><a:srgbClr val="{:06X}"/></a:solidFill>)", color);
}

}  // namespace testscope::report
