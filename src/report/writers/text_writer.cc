#include <absl/strings/str_split.h>

#include <algorithm>

#include "base/text.h"
#include "report/document/text_format.h"
#include "report/writers/writers.h"

namespace testscope::report {
namespace {

class TextWriter {
 public:
  TextWriter(size_t width, bool use_color) : width_(width), use_color_(use_color) {}

  std::string Write(const Document& document) && {
    WriteLine(FormatBold(document.title));
    if (!document.subtitle.empty()) WriteLine(FormatDim(document.subtitle));
    if (!document.summary.empty()) WriteLine("");
    for (const std::string& sentence : document.summary) WriteBullet(sentence);
    for (const Section& section : document.sections) WriteSection(section);
    return std::move(out_);
  }

 private:
  static constexpr size_t kColumnGap = 2;
  static constexpr std::string_view kIndent = "  ";

  void WriteSection(const Section& section) {
    WriteLine("");
    WriteLine(FormatBold(section.title));
    WriteLine(FormatDim(std::string(GetDisplayWidth(section.title), '=')));
    if (!section.metrics.empty()) WriteRows(BuildMetricsTable(section.metrics), false);
    for (const std::string& note : section.notes) WriteBullet(note);
    for (const Table& table : BuildTextTables(section)) {
      if (table.title != section.title) {
        WriteLine("");
        WriteLine(FormatBold(table.title));
      }
      table.details.empty() ? WriteRows(table, !table.columns[0].heading.empty())
                            : WriteEntries(table);
      if (table.omitted_row_count > 0)
        WriteLine(std::string(kIndent) + FormatDim(FormatOmittedRows(table)));
    }
  }

  static Table BuildMetricsTable(const std::vector<Metric>& metrics) {
    Table table{"", {{"", Unit::kText}, {"", Unit::kText}, {"", Unit::kText}}};
    for (const auto& [label, unit, value, previous_value] : metrics) {
      table.rows.push_back(
          {label, FormatCell(value, unit),
           previous_value.number ? "was " + FormatCell(previous_value, unit) : ""});
    }
    return table;
  }

  void WriteRows(const Table& table, bool with_headings) {
    const std::vector<size_t> widths = FitColumnWidths(table, width_ - kIndent.size(), kColumnGap);
    const auto format_row = [&](auto get_cell_text) {
      std::string line(kIndent);
      for (size_t i = 0; i < widths.size(); ++i) {
        const std::string text = TruncateToWidth(get_cell_text(i), widths[i]);
        const std::string padding(widths[i] - GetDisplayWidth(text), ' ');
        line += IsText(table.columns[i].unit) ? text + padding : padding + text;
        line.append(kColumnGap, ' ');
      }
      return line.erase(line.find_last_not_of(' ') + 1);
    };
    if (with_headings)
      WriteLine(FormatDim(format_row([&](size_t i) { return table.columns[i].heading; })));
    for (const Row& row : table.rows) {
      WriteLine(format_row([&](size_t i) { return FormatCell(row[i], table.columns[i].unit); }));
    }
  }

  void WriteEntries(const Table& table) {
    for (size_t i = 0; i < table.rows.size(); ++i) {
      if (i > 0) WriteLine("");
      WriteLine("  * " + table.rows[i][0].text);
      if (table.details[i].empty()) continue;
      for (const auto line : absl::StrSplit(table.details[i], '\n')) {
        WriteLine(FormatDim("    | ") + ToSingleLine({line.data(), line.size()}));
      }
    }
  }

  void WriteBullet(std::string_view text) {
    std::string prefix = "  * ";
    for (const std::string& line : WrapText(text, std::min<size_t>(width_, 100) - prefix.size())) {
      WriteLine(std::exchange(prefix, "    ") + line);
    }
  }

  // Appends `text` as a line. CI runners execute a line that starts with "::", even after spaces,
  // as a command, so an apostrophe is inserted before it.
  void WriteLine(std::string_view text) {
    if (Trim(text).starts_with("::")) {
      std::string_view indent = text.substr(0, text.find("::"));
      text.remove_prefix(indent.size());
      if (indent.ends_with(' ')) indent.remove_suffix(1);
      out_.append(indent) += '\'';
    }
    out_.append(text) += '\n';
  }

  std::string FormatBold(const std::string& text) const {
    return use_color_ ? "\x1b[1m" + text + "\x1b[0m" : text;
  }
  std::string FormatDim(const std::string& text) const {
    return use_color_ ? "\x1b[2m" + text + "\x1b[0m" : text;
  }

  size_t width_;
  bool use_color_;
  std::string out_;
};

}  // namespace

std::string WriteText(const Document& document, size_t width, bool use_color) {
  return TextWriter(width, use_color).Write(document);
}

}  // namespace testscope::report
