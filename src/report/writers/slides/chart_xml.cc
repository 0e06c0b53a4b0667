
#include "base/format.h"
#include "base/text.h"
#include "report/document/text_format.h"
#include "report/writers/office.h"

namespace testscope::report {
namespace {

std::string BuildChartFontXml(int font_size, uint32_t color, bool is_rotated = false) {
  return Format(R"(<c:txPr><a:bodyPr{}/><a:lstStyle/><a:p><a:pPr><a:defRPr sz="{}00">{})"
                R"(</a:defRPr></a:pPr><a:endParaRPr lang="en-US"/></a:p></c:txPr>)",
                is_rotated ? R"( rot="-2700000" vert="horz")" : "", font_size,
                BuildSolidFillXml(color));
}

std::string BuildChartPointXml(size_t index, std::string_view value) {
  return Format(R"(<c:pt idx="{}"><c:v>{}</c:v></c:pt>)", index, EscapeHtml(value));
}

std::string BuildSeriesStyleXml(const Table& table, const Chart& chart, size_t index) {
  const std::string fill = BuildSolidFillXml(chart.GetSeriesColor(index));
  if (chart.kind == Chart::Kind::kLines) {
    return Format(R"(<c:spPr><a:ln w="25400">{0}</a:ln></c:spPr><c:marker><c:symbol val="{1}"/>)"
                  R"(<c:size val="5"/><c:spPr>{0}<a:ln>{0}</a:ln></c:spPr></c:marker>)",
                  fill, table.rows.size() > kMaxPointsWithMarkers ? "none" : "circle");
  }
  std::string xml = Format(R"(<c:spPr>{}</c:spPr><c:invertIfNegative val="0"/>)", fill);
  if (chart.kind == Chart::Kind::kColumns) return xml;
  return xml + Format(R"(<c:dLbls>{}<c:showLegendKey val="0"/><c:showVal val="1"/>)"
                      R"(<c:showCatName val="0"/><c:showSerName val="0"/>)"
                      R"(<c:showPercent val="0"/><c:showBubbleSize val="0"/></c:dLbls>)",
                      BuildChartFontXml(11, kTextColor));
}

std::string BuildSeriesXml(const Table& table, const Chart& chart, size_t index) {
  const size_t column = chart.columns[index];
  const auto& [heading, unit] = table.columns[column];
  std::string labels;
  std::string values;
  for (size_t row = 0; row < table.rows.size(); ++row) {
    labels += BuildChartPointXml(row, TruncateToWidth(table.rows[row][0].text, 40));
    if (const auto number = table.rows[row][column].number) {
      values += BuildChartPointXml(row, FormatShortest(ToOfficeNumber(*number, unit)));
    }
  }
  const char letter = static_cast<char>('A' + column);
  const size_t row_count = table.rows.size();
  const std::string name_xml = Format(
      R"(<c:tx><c:strRef><c:f>Data!${}$1</c:f><c:strCache><c:ptCount val="1"/>{}</c:strCache>)"
      R"(</c:strRef></c:tx>)",
      letter, BuildChartPointXml(0, heading));
  const std::string labels_xml =
      Format(R"(<c:cat><c:strRef><c:f>Data!$A$2:$A${}</c:f><c:strCache><c:ptCount val="{}"/>{})"
             R"(</c:strCache></c:strRef></c:cat>)",
             row_count + 1, row_count, labels);
  const std::string values_xml = Format(
      R"(<c:val><c:numRef><c:f>Data!${0}$2:${0}${1}</c:f><c:numCache>)"
      R"(<c:formatCode>{2}</c:formatCode><c:ptCount val="{3}"/>{4}</c:numCache></c:numRef></c:val>)",
      letter, row_count + 1, EscapeHtml(GetCellNumberFormat(unit)), row_count, values);
  return Format(R"(<c:ser><c:idx val="{0}"/><c:order val="{0}"/>{1}{2}{3}{4}{5}</c:ser>)", index,
                name_xml, BuildSeriesStyleXml(table, chart, index), labels_xml, values_xml,
                chart.kind == Chart::Kind::kLines ? R"(<c:smooth val="0"/>)" : "");
}

std::string BuildPlotXml(const Table& table, const Chart& chart) {
  std::string series = R"(<c:varyColors val="0"/>)";
  for (size_t i = 0; i < chart.columns.size(); ++i) series += BuildSeriesXml(table, chart, i);
  constexpr std::string_view kAxisIds = R"(<c:axId val="1"/><c:axId val="2"/>)";
  if (chart.kind == Chart::Kind::kLines) {
    return Format(
        R"(<c:lineChart><c:grouping val="standard"/>{}<c:marker val="1"/>{}</c:lineChart>)", series,
        kAxisIds);
  }
  const bool is_bar_chart = chart.kind == Chart::Kind::kBars;
  return Format(R"(<c:barChart><c:barDir val="{}"/><c:grouping val="{}"/>{})"
                R"(<c:gapWidth val="50"/><c:overlap val="100"/>{}</c:barChart>)",
                is_bar_chart ? "bar" : "col", is_bar_chart ? "clustered" : "stacked", series,
                kAxisIds);
}

std::string BuildAxesXml(const Table& table, const Chart& chart) {
  const bool is_bar_chart = chart.kind == Chart::Kind::kBars;
  const std::string line_style =
      Format("<c:spPr><a:ln>{}</a:ln></c:spPr>", BuildSolidFillXml(kBorderColor));
  const AxisRange range = GetValueAxisRange(table, chart);
  std::string scale;
  if (range.max_value) scale += Format(R"(<c:max val="{}"/>)", FormatShortest(*range.max_value));
  if (range.min_value) scale += Format(R"(<c:min val="{}"/>)", FormatShortest(*range.min_value));
  const std::string ticks =
      R"(<c:majorTickMark val="none"/><c:minorTickMark val="none"/><c:tickLblPos val="low"/>)" +
      line_style;
  const std::string label_font = is_bar_chart ? BuildChartFontXml(12, kTextColor)
                                              : BuildChartFontXml(10, kMutedTextColor, true);
  return Format(R"(<c:catAx><c:axId val="1"/><c:scaling><c:orientation val="{}"/></c:scaling>)"
                R"(<c:delete val="0"/><c:axPos val="{}"/>{}<c:crossAx val="2"/>)"
                R"(<c:crosses val="autoZero"/></c:catAx>)",
                is_bar_chart ? "maxMin" : "minMax", is_bar_chart ? "l" : "b", ticks + label_font) +
         Format(R"(<c:valAx><c:axId val="2"/><c:scaling><c:orientation val="minMax"/>{})"
                R"(</c:scaling><c:delete val="{:d}"/><c:axPos val="{}"/>{})"
                R"(<c:numFmt formatCode="{}" sourceLinked="0"/>{}<c:crossAx val="1"/>)"
                R"(<c:crosses val="autoZero"/><c:crossBetween val="between"/></c:valAx>)",
                scale, is_bar_chart, is_bar_chart ? "b" : "l",
                is_bar_chart ? "" : "<c:majorGridlines>" + line_style + "</c:majorGridlines>",
                EscapeHtml(GetAxisNumberFormat(table.columns[chart.columns[0]].unit)),
                ticks + BuildChartFontXml(10, kMutedTextColor));
}

}  // namespace

std::string BuildChartXml(const Table& table, const Chart& chart) {
  const std::string legend = R"(<c:legend><c:legendPos val="b"/><c:overlay val="0"/>)" +
                             BuildChartFontXml(11, kTextColor) + "</c:legend>";
  return Format(
      R"(<c:chartSpace xmlns:c="http://schemas.openxmlformats.org/drawingml/2006/chart")"
      R"( xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main")"
      R"( xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">)"
      R"(<c:roundedCorners val="0"/><c:chart><c:title><c:tx><c:rich><a:bodyPr/><a:p><a:r>)"
      R"(<a:rPr lang="en-US" sz="1400" b="1">{}</a:rPr><a:t>{}</a:t></a:r></a:p></c:rich></c:tx>)"
      R"(<c:overlay val="0"/></c:title><c:autoTitleDeleted val="0"/><c:plotArea><c:layout/>{}{})"
      R"(</c:plotArea>{}<c:plotVisOnly val="1"/><c:dispBlanksAs val="span"/></c:chart>)"
      R"(<c:externalData r:id="rId1"><c:autoUpdate val="0"/></c:externalData></c:chartSpace>)",
      BuildSolidFillXml(kTextColor), chart.title, BuildPlotXml(table, chart),
      BuildAxesXml(table, chart), chart.columns.size() > 1 ? legend : "");
}

}  // namespace testscope::report
