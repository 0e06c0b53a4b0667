#include <numeric>

#include "base/format.h"
#include "base/text.h"
#include "report/document/text_format.h"
#include "report/writers/office.h"
#include "report/writers/slides/deck.h"

namespace testscope::report {
namespace {

constexpr int64_t kEmuPerPoint = 12'700;
constexpr double kCharacterWidthPerPoint = 0.51;
constexpr size_t kCellPadding = 3;  // Horizontal padding of a cell, in characters.

std::string BuildPositionXml(Box box) {
  return Format(R"(<a:off x="{}" y="{}"/><a:ext cx="{}" cy="{}"/>)", box.x * kEmuPerPoint,
                box.y * kEmuPerPoint, box.width * kEmuPerPoint, box.height * kEmuPerPoint);
}

std::string BuildParagraphXml(const Paragraph& paragraph) {
  constexpr std::string_view kBulletPropertiesXml =
      R"(<a:pPr marL="228600" indent="-228600"><a:spcBef><a:spcPts val="600"/></a:spcBef>)"
      R"(<a:buChar char="•"/></a:pPr>)";
  const std::string style =
      Format(R"(lang="en-US" sz="{}00" b="{:d}")", paragraph.font_size, paragraph.bold);
  if (paragraph.text.empty()) return Format("<a:p><a:endParaRPr {}/></a:p>", style);
  return Format(R"(<a:p>{}<a:r><a:rPr {}>{}</a:rPr><a:t>{}</a:t></a:r></a:p>)",
                paragraph.bullet        ? kBulletPropertiesXml
                : paragraph.align_right ? R"(<a:pPr algn="r"/>)"
                                        : "",
                style, BuildSolidFillXml(paragraph.color), EscapeHtml(paragraph.text));
}

std::string BuildTableCellXml(const Paragraph& paragraph, bool is_header) {
  return Format(R"(<a:tc><a:txBody><a:bodyPr/><a:lstStyle/>{}</a:txBody>)"
                R"(<a:tcPr marL="63500" marR="63500" marT="12700" marB="12700" anchor="ctr">)"
                R"(<a:lnL><a:noFill/></a:lnL><a:lnR><a:noFill/></a:lnR><a:lnT><a:noFill/></a:lnT>)"
                R"(<a:lnB w="9525">{}</a:lnB>{}</a:tcPr></a:tc>)",
                BuildParagraphXml(paragraph), BuildSolidFillXml(kBorderColor),
                is_header ? BuildSolidFillXml(kBackgroundColor) : "<a:noFill/>");
}

}  // namespace

std::string BuildTitleShapeXml(int id, Box box, std::string_view paragraph_xml) {
  return Format(
      R"(<p:sp><p:nvSpPr><p:cNvPr id="{}" name="Title"/><p:cNvSpPr/><p:nvPr><p:ph type="title"/>)"
      R"(</p:nvPr></p:nvSpPr><p:spPr><a:xfrm>{}</a:xfrm></p:spPr><p:txBody>)"
      R"(<a:bodyPr lIns="0" anchor="b"/>{}</p:txBody></p:sp>)",
      id, BuildPositionXml(box), paragraph_xml);
}

Slide::Slide(std::string_view title, Box title_box, int title_font_size) {
  shapes_ = BuildTitleShapeXml(
      ++last_shape_id_, title_box,
      BuildParagraphXml({.text = std::string(title), .font_size = title_font_size, .bold = true}));
}

void Slide::AddText(Box box, const std::vector<Paragraph>& paragraphs, bool has_background) {
  std::string text;
  for (const Paragraph& paragraph : paragraphs) text += BuildParagraphXml(paragraph);
  shapes_ += Format(
      R"(<p:sp><p:nvSpPr><p:cNvPr id="{0}" name="Text {0}"/><p:cNvSpPr txBox="1"/><p:nvPr/>)"
      R"(</p:nvSpPr><p:spPr><a:xfrm>{1}</a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom>{2})"
      R"(</p:spPr><p:txBody><a:bodyPr wrap="square" lIns="{3}"/>{4}</p:txBody></p:sp>)",
      ++last_shape_id_, BuildPositionXml(box),
      has_background ? BuildSolidFillXml(kBackgroundColor) : "<a:noFill/>",
      has_background ? 12 * kEmuPerPoint : 0, text);
}

std::vector<size_t> FitSlideColumnWidths(const Table& table, int width, int font_size) {
  const auto character_count = static_cast<size_t>(width / (font_size * kCharacterWidthPerPoint));
  return FitColumnWidths(table, character_count - kCellPadding, kCellPadding);
}

void Slide::AddTable(Box box, const Table& table, int font_size) {
  const std::vector<size_t> widths = FitSlideColumnWidths(table, box.width, font_size);
  const size_t total_width =
      std::reduce(widths.begin(), widths.end(), kCellPadding * widths.size());
  std::string xml = R"(<a:tbl><a:tblPr firstRow="1"/><a:tblGrid>)";
  for (const size_t width : widths) {
    xml += Format(R"(<a:gridCol w="{}"/>)",
                  box.width * kEmuPerPoint * (width + kCellPadding) / total_width);
  }
  xml += "</a:tblGrid>";
  for (size_t row = 0; row <= table.rows.size(); ++row) {
    xml += Format(R"(<a:tr h="{}">)", box.height * kEmuPerPoint / (table.rows.size() + 1));
    for (size_t i = 0; i < widths.size(); ++i) {
      const auto& [heading, unit] = table.columns[i];
      const std::string text = row == 0 ? heading : FormatCell(table.rows[row - 1][i], unit);
      xml += BuildTableCellXml({.text = TruncateToWidth(text, widths[i]),
                                .font_size = font_size,
                                .bold = row == 0,
                                .align_right = !IsText(unit)},
                               row == 0);
    }
    xml += "</a:tr>";
  }
  AddFrame(box, table.title, "table", xml + "</a:tbl>");
}

Status Slide::AddChart(Box box, const Table& table, const Chart& chart) {
  std::string workbook = TRY(WriteDataSheet(table));
  charts_.push_back({BuildChartXml(table, chart), std::move(workbook)});
  AddFrame(box, chart.title, "chart",
           Format(R"(<c:chart xmlns:c="http://schemas.openxmlformats.org/drawingml/2006/chart")"
                  R"( r:id="rId{}"/>)",
                  charts_.size() + 1));
  return {};
}

void Slide::AddFrame(Box box, std::string_view name, std::string_view kind,
                     std::string_view content) {
  shapes_ += Format(
      R"(<p:graphicFrame><p:nvGraphicFramePr><p:cNvPr id="{}" name="{}"/><p:cNvGraphicFramePr/>)"
      R"(<p:nvPr/></p:nvGraphicFramePr><p:xfrm>{}</p:xfrm><a:graphic>)"
      R"(<a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/{}">{})"
      R"(</a:graphicData></a:graphic></p:graphicFrame>)",
      ++last_shape_id_, name, BuildPositionXml(box), kind, content);
}

}  // namespace testscope::report
