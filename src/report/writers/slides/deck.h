#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "report/document/document.h"

namespace testscope::report {

// A rectangle in points, on a slide of 960 by 540 points.
struct Box {
  int x = 0, y = 0, width = 0, height = 0;
};
inline constexpr Box kSlideTitle{40, 20, 880, 48};
inline constexpr Box kSlideBody{40, 76, 880, 444};

struct Paragraph {
  std::string text;
  int font_size = 14;
  uint32_t color = kTextColor;
  bool bold = false;
  bool bullet = false;
  bool align_right = false;
};

struct SlideChart {
  std::string xml;
  std::string workbook;
};

// The shapes of one slide, as PresentationML.
class Slide {
 public:
  explicit Slide(std::string_view title, Box title_box = kSlideTitle, int title_font_size = 26);

  void AddText(Box box, const std::vector<Paragraph>& paragraphs, bool has_background = false);
  // Adds `table`. The header and all rows get an equal part of the height of `box`. Long text is
  // truncated.
  void AddTable(Box box, const Table& table, int font_size);
  Status AddChart(Box box, const Table& table, const Chart& chart);

  const std::string& shapes() const { return shapes_; }
  // Returns the slide's charts. The chart at index i has the relationship ID i + 2.
  const std::vector<SlideChart>& charts() const { return charts_; }

 private:
  void AddFrame(Box box, std::string_view name, std::string_view kind, std::string_view content);

  std::string shapes_;
  std::vector<SlideChart> charts_;
  int last_shape_id_ = 1;
};

// Returns the contents of a .pptx file with `slides`.
Result<std::string> BuildPptxArchive(const std::vector<Slide>& slides);

// Returns the XML of a title placeholder, for a slide or the slide layout.
std::string BuildTitleShapeXml(int id, Box box, std::string_view paragraph_xml);

// Returns each column's width in characters when `table` is `width` points wide and uses
// `font_size`.
std::vector<size_t> FitSlideColumnWidths(const Table& table, int width, int font_size);

}  // namespace testscope::report
