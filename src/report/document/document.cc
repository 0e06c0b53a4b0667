#include "report/document/document.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/text.h"
#include "report/document/rounding.h"
#include "report/document/text_format.h"

namespace testscope::report {

Cell::Cell(std::string_view raw_text) : text(ToSingleLine(raw_text)) {}

std::string FormatCell(const Cell& cell, Unit unit) {
  if (!cell.number) return IsText(unit) ? cell.text : "–";
  if (unit == Unit::kPercent) return FormatPercent(*cell.number);
  if (unit == Unit::kSeconds) return FormatSeconds(*cell.number);
  return FormatNumber(*cell.number, unit == Unit::kMinutes ? 1 : 0);
}

double RoundCellNumber(double number, Unit unit) {
  if (unit == Unit::kPercent) return RoundPercent(number);
  return RoundToDecimals(number, unit == Unit::kSeconds ? 3 : 1);
}

uint32_t Chart::GetSeriesColor(size_t series_index) const {
  static constexpr std::array<uint32_t, 6> kDefaultPalette = {kBlue,    0xD97706, 0x7C3AED,
                                                              0x0891B2, 0xDB2777, kMutedTextColor};
  return colors.empty() ? kDefaultPalette[series_index % kDefaultPalette.size()]
                        : colors[series_index];
}

std::vector<size_t> FitColumnWidths(const Table& table, size_t width, size_t gap) {
  constexpr size_t kMinColumnWidth = 10;
  std::vector<size_t> widths;
  for (const Column& column : table.columns) {
    size_t widest = GetDisplayWidth(column.heading);
    for (const Row& row : table.rows) {
      widest = std::max(widest, GetDisplayWidth(FormatCell(row[widths.size()], column.unit)));
    }
    widths.push_back(std::min(widest, width));
  }
  for (size_t total_width = std::reduce(widths.begin(), widths.end(), gap * (widths.size() - 1));
       total_width > width; --total_width) {
    size_t* widest = nullptr;
    for (size_t i = 0; i < widths.size(); ++i) {
      const bool is_wider = widths[i] > (widest != nullptr ? *widest : kMinColumnWidth);
      if (is_wider && IsText(table.columns[i].unit)) widest = &widths[i];
    }
    if (widest == nullptr) break;
    --*widest;
  }
  return widths;
}

std::string FormatOmittedRows(const Table& table) {
  return table.omitted_row_count == 0 ? ""
                                      : "and " + FormatNumber(table.omitted_row_count) + " more";
}

void Section::AddTable(Table table) {
  if (!table.rows.empty()) tables.push_back(std::move(table));
}

}  // namespace testscope::report
