#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/error.h"
#include "report/document/document.h"

// This file declares what the spreadsheet and slide writers share.
namespace testscope::report {

// A line chart with more points than this is drawn without markers.
inline constexpr size_t kMaxPointsWithMarkers = 32;

// Office stores percentages as fractions and durations as days. ToOfficeNumber converts `number` to
// that form, and GetCellNumberFormat returns the format code that displays it.
double ToOfficeNumber(double number, Unit unit);
const char* GetCellNumberFormat(Unit unit);
// Returns the number format code for the labels of a value axis.
const char* GetAxisNumberFormat(Unit unit);

// The bounds of an axis, in the units of ToOfficeNumber. The application chooses a bound that is
// unset.
struct AxisRange {
  std::optional<double> min_value, max_value;
};
AxisRange GetValueAxisRange(const Table& table, const Chart& chart);

// Returns a workbook that contains only `table`, on a sheet named "Data".
Result<std::string> WriteDataSheet(const Table& table);

// Returns the DrawingML part for `chart`. Its relationship "rId1" must refer to the workbook from
// WriteDataSheet.
std::string BuildChartXml(const Table& table, const Chart& chart);

// Returns the DrawingML solid fill for the RGB `color`.
std::string BuildSolidFillXml(uint32_t color);

}  // namespace testscope::report
