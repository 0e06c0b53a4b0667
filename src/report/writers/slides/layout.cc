#include <algorithm>
#include <utility>

#include "base/format.h"
#include "base/text.h"
#include "report/document/text_format.h"
#include "report/writers/slides/deck.h"
#include "report/writers/writers.h"

namespace testscope::report {
namespace {

// Lays out blocks from top to bottom, and starts a new slide when a block does not fit.
class SlideLayoutWriter {
 public:
  Result<std::string> Write(const Document& document) && {
    slides_.emplace_back(document.title, Box{70, 130, 820, 150}, 44);
    slides_.back().AddText({70, 286, 820, 90}, {{document.subtitle, 18, kMutedTextColor}});
    StartSlide("Summary");
    AddBullets(document.summary, 20);
    for (const Section& section : document.sections) TRY(AddSection(section));
    DrawTables();
    return BuildPptxArchive(slides_);
  }

 private:
  static constexpr int kGap = 12;
  static constexpr int kRowHeight = 20;
  static constexpr int kTableFontSize = 11;
  static constexpr int kCaptionHeight = 26;
  static constexpr int kMinChartHeight = 200;
  static constexpr size_t kMaxRowsPerSlide = 19;

  struct PlacedTable {
    Table table;
    std::string caption;
    int y;
  };

  struct Plot {
    const Table* table;
    const Chart* chart;
  };

  Status AddSection(const Section& section) {
    StartSlide(section.title);
    AddMetrics(section.metrics);
    AddBullets(section.notes, 16);
    std::vector<Plot> plots;
    for (const Table& table : section.tables) {
      for (const Chart& chart : table.charts) plots.push_back({&table, &chart});
    }
    TRY(AddCharts(plots, section));
    for (const Table& table : section.tables) {
      if (table.display_mode == Table::DisplayMode::kRows) AddTable(table);
    }
    return {};
  }

  void AddMetrics(const std::vector<Metric>& metrics) {
    if (metrics.empty()) return;
    Box box = AllocateBox(80);
    box.width = (box.width + kGap) / static_cast<int>(std::max<size_t>(metrics.size(), 4)) - kGap;
    for (const auto& [label, unit, value, previous_value] : metrics) {
      slides_.back().AddText(
          box,
          {{label, 13, kMutedTextColor},
           {FormatCell(value, unit), 28, kTextColor, true},
           {previous_value.number ? "was " + FormatCell(previous_value, unit) : "", 12,
            kMutedTextColor}},
          true);
      box.x += box.width + kGap;
    }
  }

  // Distributes `lines` evenly over the minimum number of slides.
  void AddBullets(const std::vector<std::string>& lines, int font_size) {
    const auto get_line_height = [&](const std::string& line) {
      const size_t characters_per_line = kSlideBody.width * 2 / font_size;
      return 6 + font_size * 5 / 4 * static_cast<int>(WrapText(line, characters_per_line).size());
    };
    int total_height = 0;
    for (const std::string& line : lines) total_height += get_line_height(line);
    const int height_per_slide = total_height / (total_height / (kSlideBody.height - 60) + 1);
    for (auto line = lines.begin(); line != lines.end();) {
      std::vector<Paragraph> paragraphs;
      int height = 0;
      for (; line != lines.end() && height < height_per_slide; ++line) {
        paragraphs.push_back({.text = *line, .font_size = font_size, .bullet = true});
        height += get_line_height(*line);
      }
      const Box box = AllocateBox(height);
      slides_.back().AddText(box, paragraphs);
      if (line != lines.end()) remaining_height_ = 0;
    }
  }

  // Places `plots` side by side. Reserves space for the section's first table if both fit on the
  // slide.
  Status AddCharts(const std::vector<Plot>& plots, const Section& section) {
    if (plots.empty()) return {};
    const auto table =
        std::ranges::find(section.tables, Table::DisplayMode::kRows, &Table::display_mode);
    const int height_above_table =
        table == section.tables.end() ? 0 : remaining_height_ - GetTableHeight(*table) - kGap;
    Box box = AllocateBox(height_above_table >= kMinChartHeight
                              ? height_above_table
                              : std::max(remaining_height_, kMinChartHeight));
    box.width = (box.width + kGap) / static_cast<int>(plots.size()) - kGap;
    for (const Plot& plot : plots) {
      TRY(slides_.back().AddChart(box, *plot.table, *plot.chart));
      box.x += box.width + kGap;
    }
    return {};
  }

  static int GetTableHeight(const Table& table) {
    return kCaptionHeight + kRowHeight * static_cast<int>(table.rows.size() + 1);
  }

  void AddTable(const Table& table) {
    const size_t total_row_count = table.rows.size() + table.omitted_row_count;
    for (size_t first_row = 0; first_row < table.rows.size(); first_row += kMaxRowsPerSlide) {
      const size_t end_row = std::min(first_row + kMaxRowsPerSlide, table.rows.size());
      const Table table_chunk{
          .title = table.title,
          .columns = table.columns,
          .rows = {table.rows.begin() + first_row, table.rows.begin() + end_row}};
      const std::string range_suffix =
          table_chunk.rows.size() == total_row_count
              ? ""
              : Format(" ({} to {} of {})", first_row + 1, end_row, FormatNumber(total_row_count));
      const Box box = AllocateBox(GetTableHeight(table_chunk));
      pending_tables_.push_back({table_chunk, table_chunk.title + range_suffix, box.y});
    }
  }

  // Draws the pending tables. They are the last blocks on the slide, so their rows expand into the
  // remaining height.
  void DrawTables() {
    constexpr int kMaxExtraRowHeight = 10;
    if (pending_tables_.empty()) return;
    int row_count = 0;
    for (const PlacedTable& placed_table : pending_tables_)
      row_count += static_cast<int>(placed_table.table.rows.size()) + 1;
    const int row_height =
        kRowHeight + std::clamp(remaining_height_ / row_count, 0, kMaxExtraRowHeight);
    const auto is_truncated_at = [&](int font_size) {
      return std::ranges::any_of(pending_tables_, [&](const PlacedTable& placed_table) {
        return FitSlideColumnWidths(placed_table.table, kSlideBody.width, font_size) !=
               FitSlideColumnWidths(placed_table.table, kSlideBody.width, kTableFontSize);
      });
    };
    int font_size = row_height * kTableFontSize / kRowHeight;
    while (font_size > kTableFontSize && is_truncated_at(font_size)) --font_size;
    int y = pending_tables_.front().y;
    for (const auto& [table, caption, planned_y] : std::exchange(pending_tables_, {})) {
      const int height = row_height * (static_cast<int>(table.rows.size()) + 1);
      slides_.back().AddText({kSlideBody.x, y, kSlideBody.width, kCaptionHeight},
                             {{caption, std::max(14, font_size), kTextColor, true}});
      slides_.back().AddTable({kSlideBody.x, y + kCaptionHeight, kSlideBody.width, height}, table,
                              font_size);
      y += kCaptionHeight + height + kGap;
    }
  }

  void StartSlide(const std::string& title) {
    DrawTables();
    title_ = title;
    slides_.emplace_back(title);
    remaining_height_ = kSlideBody.height;
  }

  Box AllocateBox(int height) {
    if (height > remaining_height_ && remaining_height_ < kSlideBody.height) StartSlide(title_);
    const Box box{kSlideBody.x, kSlideBody.y + kSlideBody.height - remaining_height_,
                  kSlideBody.width, height};
    remaining_height_ -= height + kGap;
    return box;
  }

  std::vector<Slide> slides_;
  std::vector<PlacedTable> pending_tables_;  // Tables of the current slide that are not drawn yet.
  std::string title_;
  int remaining_height_ = 0;  // Unused height of the current slide, in points.
};

}  // namespace

Result<std::string> WritePptx(const Document& document) {
  return SlideLayoutWriter().Write(document);
}

}  // namespace testscope::report
