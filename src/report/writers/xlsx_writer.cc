#include <re2/re2.h>
#include <xlsxwriter.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>

#include "base/format.h"
#include "base/system.h"
#include "base/text.h"
#include "report/document/text_format.h"
#include "report/writers/office.h"
#include "report/writers/writers.h"

namespace testscope::report {
namespace {

constexpr size_t kMaxCellBytes = 32'000;

// Escapes `text` for a cell. Spreadsheets decode "_x0041_" as "A", and libxlsxwriter does not
// escape that sequence.
std::string EscapeSheetText(std::string_view text) {
  static const RE2 kEscapeSequencePattern("_(x[0-9A-Fa-f]{4})");
  std::string escaped(text);
  if (text.contains("_x")) RE2::GlobalReplace(&escaped, kEscapeSequencePattern, R"(_x005F_\1)");
  escaped.resize(Truncate(escaped, kMaxCellBytes).size());
  return escaped;
}

class Workbook {
 public:
  explicit Workbook(lxw_workbook* book) : book_(book) {
    for (const Unit unit :
         {Unit::kText, Unit::kName, Unit::kCount, Unit::kPercent, Unit::kMinutes, Unit::kSeconds}) {
      format_set_num_format(formats_by_unit_[unit] = workbook_add_format(book_),
                            GetCellNumberFormat(unit));
    }
    for (lxw_format* format : {heading_format_, number_heading_format_}) {
      format_set_bold(format);
      format_set_font_color(format, LXW_COLOR_WHITE);
      format_set_bg_color(format, kTextColor);
    }
    format_set_align(number_heading_format_, LXW_ALIGN_RIGHT);
    format_set_indent(number_heading_format_, 2);  // Avoids overlapping the filter button.
    format_set_bold(title_format_);
    format_set_font_size(title_format_, 18);
    format_set_font_color(muted_format_, kMutedTextColor);
    format_set_text_wrap(wrapped_format_);
    format_set_align(wrapped_format_, LXW_ALIGN_VERTICAL_TOP);
  }

  void Write(const Document& document) {
    WriteSummary(document);
    for (const Section& section : document.sections) {
      for (const Table& table : section.tables) {
        if (!table.charts.empty() && charts_sheet_ == nullptr)
          charts_sheet_ = AddSinglePageSheet("Charts");
      }
    }
    for (const Section& section : document.sections) {
      for (const Table& table : section.tables) {
        WriteTable(table, table.title.c_str());
        for (const Chart& chart : table.charts) AddChart(table, chart);
      }
    }
  }

  void WriteTable(const Table& table, const char* name) {
    constexpr size_t kMaxColumnWidth = 80;
    lxw_worksheet* sheet = AddSheet(name);
    const std::vector<size_t> widths =
        FitColumnWidths(table, kMaxColumnWidth * table.columns.size(), 0);
    for (size_t column = 0; column < table.columns.size(); ++column) {
      const auto& [heading, unit] = table.columns[column];
      worksheet_set_column(sheet, column, column,
                           std::clamp<size_t>(widths[column], 8, kMaxColumnWidth) + 5, nullptr);
      WriteString(sheet, 0, column, heading,
                  IsText(unit) ? heading_format_ : number_heading_format_);
      for (size_t row = 0; row < table.rows.size(); ++row) {
        WriteCell(sheet, row + 1, column, table.rows[row][column], unit);
      }
    }
    worksheet_autofilter(sheet, 0, 0, table.rows.size(), table.columns.size() - 1);
    worksheet_freeze_panes(sheet, 1, 0);
    worksheet_set_header(sheet, "&L&B&A");  // Prints the sheet name as the page header.
    WriteString(sheet, table.rows.size() + 2, 0, FormatOmittedRows(table), muted_format_);
  }

 private:
  lxw_worksheet* AddSheet(const char* name) {
    lxw_worksheet* sheet = workbook_add_worksheet(book_, name);
    worksheet_fit_to_pages(sheet, 1, 0);
    return sheet;
  }

  lxw_worksheet* AddSinglePageSheet(const char* name) {
    lxw_worksheet* sheet = AddSheet(name);
    worksheet_gridlines(sheet, LXW_HIDE_ALL_GRIDLINES);
    worksheet_fit_to_pages(sheet, 1, 1);
    return sheet;
  }

  void WriteSummary(const Document& document) {
    constexpr size_t kCharactersPerLine = 110;
    lxw_worksheet* sheet = AddSinglePageSheet("Summary");
    worksheet_set_column(sheet, 0, 0, 30, nullptr);
    worksheet_set_column(sheet, 1, 2, 18, nullptr);
    worksheet_set_column(sheet, 3, 3, 4, nullptr);
    worksheet_set_column(sheet, 4, 4, 36, nullptr);
    WriteString(sheet, 0, 0, document.title, title_format_);
    WriteString(sheet, 1, 0, document.subtitle, muted_format_);
    size_t row = 3;
    for (const std::string& sentence : document.summary) {
      worksheet_merge_range(sheet, row, 0, row, 4, EscapeSheetText(sentence).c_str(),
                            wrapped_format_);
      worksheet_set_row(sheet, row++, 15.0 * WrapText(sentence, kCharactersPerLine).size() + 1,
                        nullptr);
    }
    for (const Section& section : document.sections)
      row = WriteSectionSummary(sheet, row + 1, section);
  }

  // Writes the metrics of `section` next to links to its sheets, starting at `first_row`. Returns
  // the next unused row.
  size_t WriteSectionSummary(lxw_worksheet* sheet, size_t first_row, const Section& section) {
    for (size_t column = 0; column <= 4; ++column)
      worksheet_write_blank(sheet, first_row, column, heading_format_);
    WriteString(sheet, first_row, 0, section.title, heading_format_);
    if (!section.metrics.empty()) {
      WriteString(sheet, first_row, 1, "This period", number_heading_format_);
      WriteString(sheet, first_row, 2, "Period before", number_heading_format_);
    }
    size_t row = first_row + 1;
    for (const auto& [label, unit, value, previous_value] : section.metrics) {
      WriteString(sheet, row, 0, label, nullptr);
      WriteCell(sheet, row, 1, value, unit);
      WriteCell(sheet, row++, 2, previous_value, unit);
    }
    size_t link_row = first_row + 1;
    for (const Table& table : section.tables) {
      const std::string target = Format("internal:'{}'!A1", table.title);
      worksheet_write_url_opt(sheet, link_row++, 4, target.c_str(), nullptr, table.title.c_str(),
                              nullptr);
    }
    row = std::max(row, link_row);
    for (const std::string& note : section.notes) WriteString(sheet, row++, 0, note, muted_format_);
    return row;
  }

  void AddChart(const Table& table, const Chart& chart) {
    const bool is_line_chart = chart.kind == Chart::Kind::kLines;
    const bool is_bar_chart = chart.kind == Chart::Kind::kBars;
    lxw_chart* xlsx_chart = workbook_add_chart(book_, is_line_chart  ? LXW_CHART_LINE
                                                      : is_bar_chart ? LXW_CHART_BAR
                                                                     : LXW_CHART_COLUMN_STACKED);
    for (size_t i = 0; i < chart.columns.size(); ++i) AddSeries(xlsx_chart, table, chart, i);
    lxw_chart_font title_font{.size = 12, .bold = LXW_TRUE, .color = kTextColor};
    lxw_chart_font label_font{.size = 9, .color = kMutedTextColor};
    lxw_chart_line gridline{.color = kBorderColor};
    chart_title_set_name(xlsx_chart, chart.title.c_str());
    chart_title_set_name_font(xlsx_chart, &title_font);
    chart_legend_set_position(
        xlsx_chart, chart.columns.size() > 1 ? LXW_CHART_LEGEND_BOTTOM : LXW_CHART_LEGEND_NONE);
    chart_show_blanks_as(xlsx_chart, LXW_CHART_BLANKS_AS_CONNECTED);
    // In libxlsxwriter, the x axis of a bar chart is the value axis.
    lxw_chart_axis* value_axis = is_bar_chart ? xlsx_chart->x_axis : xlsx_chart->y_axis;
    if (is_bar_chart) chart_axis_set_reverse(xlsx_chart->y_axis);
    if (is_bar_chart) chart_axis_off(value_axis);
    if (is_bar_chart) chart_axis_major_gridlines_set_visible(value_axis, LXW_FALSE);
    if (!is_bar_chart) chart_axis_major_gridlines_set_line(value_axis, &gridline);
    chart_axis_set_num_format(value_axis,
                              GetAxisNumberFormat(table.columns[chart.columns[0]].unit));
    const AxisRange range = GetValueAxisRange(table, chart);
    if (range.min_value) chart_axis_set_min(value_axis, *range.min_value);
    if (range.max_value) chart_axis_set_max(value_axis, *range.max_value);
    for (lxw_chart_axis* axis : {xlsx_chart->x_axis, xlsx_chart->y_axis})
      chart_axis_set_num_font(axis, &label_font);
    lxw_chart_options placement{.x_offset = 6, .y_offset = 6, .x_scale = 1.18, .y_scale = 1.08};
    worksheet_insert_chart_opt(charts_sheet_, chart_count_ / 2 * 16, chart_count_ % 2 * 9,
                               xlsx_chart, &placement);
    ++chart_count_;
  }

  static void AddSeries(lxw_chart* xlsx_chart, const Table& table, const Chart& chart,
                        size_t index) {
    const char* sheet = table.title.c_str();
    const size_t column = chart.columns[index];
    lxw_chart_series* series = chart_add_series(xlsx_chart, nullptr, nullptr);
    chart_series_set_name_range(series, sheet, 0, column);
    chart_series_set_categories(series, sheet, 1, 0, table.rows.size(), 0);
    chart_series_set_values(series, sheet, 1, column, table.rows.size(), column);
    lxw_chart_fill fill{.color = chart.GetSeriesColor(index)};
    lxw_chart_line line{.color = chart.GetSeriesColor(index), .width = 2};
    if (chart.kind != Chart::Kind::kLines) {
      chart_series_set_fill(series, &fill);
      chart_set_series_gap(xlsx_chart, 50);
      if (chart.kind == Chart::Kind::kBars) chart_series_set_labels(series);
      return;
    }
    chart_series_set_line(series, &line);
    if (table.rows.size() > kMaxPointsWithMarkers) return;
    chart_series_set_marker_type(series, LXW_CHART_MARKER_CIRCLE);
    chart_series_set_marker_fill(series, &fill);
    chart_series_set_marker_line(series, &line);
  }

  void WriteCell(lxw_worksheet* sheet, size_t row, size_t column, const Cell& cell, Unit unit) {
    if (!cell.number) return WriteString(sheet, row, column, cell.text, formats_by_unit_[unit]);
    worksheet_write_number(sheet, row, column, ToOfficeNumber(*cell.number, unit),
                           formats_by_unit_[unit]);
  }

  static void WriteString(lxw_worksheet* sheet, size_t row, size_t column, std::string_view text,
                          lxw_format* format) {
    if (text.empty()) return;
    worksheet_write_string(sheet, row, column, EscapeSheetText(text).c_str(), format);
  }

  lxw_workbook* book_;
  std::map<Unit, lxw_format*> formats_by_unit_;
  lxw_format* heading_format_ = workbook_add_format(book_);
  lxw_format* number_heading_format_ = workbook_add_format(book_);
  lxw_format* title_format_ = workbook_add_format(book_);
  lxw_format* muted_format_ = workbook_add_format(book_);
  lxw_format* wrapped_format_ = workbook_add_format(book_);
  lxw_worksheet* charts_sheet_ = nullptr;
  size_t chart_count_ = 0;
};

// Returns the bytes of the workbook that `populate` fills. libxlsxwriter writes only to a path, so
// it gets the path of an unlinked temporary file.
Result<std::string> BuildWorkbook(const std::function<void(Workbook&)>& populate) {
  const auto close_file = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close_file)> file(std::tmpfile(), close_file);
  if (!file) return Fail(ErrorKind::kUnavailable, "cannot make a temporary file for a spreadsheet");
  const std::string path = Format("/dev/fd/{}", fileno(file.get()));
  lxw_workbook* book = workbook_new(path.c_str());
  Workbook workbook(book);
  populate(workbook);
  if (const lxw_error error = workbook_close(book); error != LXW_NO_ERROR) {
    return Fail(ErrorKind::kUnavailable, "cannot write the spreadsheet: {}", lxw_strerror(error));
  }
  return ReadFile(path);
}

}  // namespace

Result<std::string> WriteXlsx(const Document& document) {
  return BuildWorkbook([&](Workbook& workbook) { workbook.Write(document); });
}

Result<std::string> WriteDataSheet(const Table& table) {
  return BuildWorkbook([&](Workbook& workbook) { workbook.WriteTable(table, "Data"); });
}

}  // namespace testscope::report
