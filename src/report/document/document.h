#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

// This file defines the content of a report, independent of the output format.
namespace testscope::report {

enum class Unit : uint8_t {
  kText,
  kName,  // User-supplied text, such as a test name, message or owner.
  kCount,
  kPercent,  // From 0 to 100.
  kMinutes,
  kSeconds,
};

constexpr bool IsText(Unit unit) { return unit == Unit::kText || unit == Unit::kName; }

// A table cell, which is empty or holds one line of text or a number.
struct Cell {
  Cell() = default;
  Cell(std::string_view raw_text);
  Cell(const std::string& raw_text) : Cell(std::string_view(raw_text)) {}
  Cell(const char* raw_text) : Cell(std::string_view(raw_text)) {}
  Cell(double value) : number(value) {}
  Cell(std::integral auto value) : number(static_cast<double>(value)) {}
  Cell(Millis duration) : number(static_cast<double>(duration.count()) / 1000) {}
  template <class T>
  Cell(const std::optional<T>& optional_value)
      : Cell(optional_value ? Cell(*optional_value) : Cell()) {}

  std::string text;
  std::optional<double> number;
};
using Row = std::vector<Cell>;

// Formats `cell` for display, such as "1,204", "97.5%" or "3h 5m". A missing number becomes a dash.
std::string FormatCell(const Cell& cell, Unit unit);
// Rounds `number` for machine-readable output, with the same precision as the JSON.
double RoundCellNumber(double number, Unit unit);

struct Metric {
  std::string label;
  Unit unit = Unit::kCount;
  Cell value;
  Cell previous_value;  // The value in the previous period.
};

struct Column {
  std::string heading;
  Unit unit = Unit::kCount;
};

// A chart that plots `columns` of a table, which all have one unit, against the table's first
// column.
struct Chart {
  enum class Kind : uint8_t { kLines, kColumns, kBars };  // kColumns is stacked.

  std::string title;
  Kind kind = Kind::kLines;
  std::vector<size_t> columns;
  std::vector<uint32_t> colors = {};  // RGB for each column; empty for the default palette.

  uint32_t GetSeriesColor(size_t series_index) const;
};

inline constexpr uint32_t kTextColor = 0x1F2937;
inline constexpr uint32_t kMutedTextColor = 0x6B7280;
inline constexpr uint32_t kBorderColor = 0xE5E7EB;
inline constexpr uint32_t kBackgroundColor = 0xF3F4F6;
inline constexpr uint32_t kBlue = 0x2563EB;
inline constexpr uint32_t kGreen = 0x2E9E6B;
inline constexpr uint32_t kRed = 0xD64545;

struct Table {
  // Selects how human-readable formats show the table. Spreadsheets and CSV always contain its
  // rows.
  enum class DisplayMode : uint8_t { kRows, kCharts, kHidden };

  std::string title;  // Unique, not user-supplied, at most 31 characters (a sheet name).
  std::vector<Column> columns;
  DisplayMode display_mode = DisplayMode::kRows;
  std::vector<Chart> charts = {};
  std::vector<Row> rows = {};
  size_t omitted_row_count = 0;  // Rows beyond the limit.
  // Optional multi-line text for each row, which the text and Markdown writers show below the row.
  std::vector<std::string> details = {};
};

// Returns each column's width in characters, so that `table` fits in `width` with `gap` between
// columns. Only text columns shrink, the widest first.
std::vector<size_t> FitColumnWidths(const Table& table, size_t width, size_t gap);

// Returns text such as "and 12 more", or an empty string if `table` omits no rows.
std::string FormatOmittedRows(const Table& table);

struct Section {
  std::string title;
  std::vector<Metric> metrics = {};
  std::vector<std::string> notes = {};
  std::vector<Table> tables = {};  // Each table has at least one row.

  // Adds `table` unless it has no rows.
  void AddTable(Table table);
  bool empty() const { return metrics.empty() && notes.empty() && tables.empty(); }
};

// A complete report. Every string in it is a single line (see ToSingleLine), except Table::details.
struct Document {
  std::string title;
  std::string subtitle;
  std::vector<std::string> summary;
  std::vector<Section> sections;
};

// Fills `table` with `to_row(item)` for the first `limit` items.
template <class Items, class ToRow>
Table FillTable(Table table, const Items& items, size_t limit, ToRow to_row) {
  for (const auto& item : items) {
    if (table.rows.size() == limit) break;
    table.rows.push_back(to_row(item));
  }
  table.omitted_row_count = items.size() - table.rows.size();
  return table;
}

}  // namespace testscope::report
