#include "report/messages/email.h"

#include "base/format.h"
#include "base/text.h"
#include "report/document/report_document.h"
#include "report/document/text_format.h"
#include "report/writers/writers.h"

namespace testscope::report {
namespace {

std::string RenderHtmlList(const std::vector<std::string>& lines) {
  if (lines.empty()) return {};
  std::string html = R"(<ul style="padding-left:20px">)";
  for (const std::string& line : lines) html += "<li>" + EscapeHtml(line) + "</li>\n";
  return html + "</ul>\n";
}

std::string RenderHtmlMetrics(const std::vector<Metric>& metrics) {
  if (metrics.empty()) return {};
  std::string html = R"(<table role="presentation" cellpadding="10" cellspacing="4"><tr>)";
  for (const auto& [label, unit, value, previous_value] : metrics) {
    html +=
        Format(R"(<td valign="top" bgcolor="#{:06X}">{}<br><b style="font-size:22px">{}</b><br>)"
               R"(<span style="color:#{:06X}">{}</span></td>)",
               kBackgroundColor, label, EscapeHtml(FormatCell(value, unit)), kMutedTextColor,
               previous_value.number ? "was " + EscapeHtml(FormatCell(previous_value, unit)) : "");
  }
  return html + "</tr></table>\n";
}

std::string RenderHtmlTable(const Table& table) {
  constexpr size_t kMaxCellWidth = 160;
  const auto get_alignment = [&](size_t i) {
    return IsText(table.columns[i].unit) ? "left" : "right";
  };
  std::string html = Format(R"(<h3 style="font-size:14px;margin:16px 0 4px">{}</h3>)"
                            R"(<table cellpadding="4" cellspacing="0" width="100%">)",
                            table.title);
  if (!table.columns[0].heading.empty()) {
    html += Format(R"(<tr bgcolor="#{:06X}">)", kBackgroundColor);
    for (size_t i = 0; i < table.columns.size(); ++i) {
      html += Format(R"(<th align="{}">{}</th>)", get_alignment(i),
                     EscapeHtml(table.columns[i].heading));
    }
    html += "</tr>\n";
  }
  for (const Row& row : table.rows) {
    html += R"(<tr valign="top">)";
    for (size_t i = 0; i < row.size(); ++i) {
      html += Format(
          R"(<td align="{}">{}</td>)", get_alignment(i),
          EscapeHtml(TruncateToWidth(FormatCell(row[i], table.columns[i].unit), kMaxCellWidth)));
    }
    html += "</tr>\n";
  }
  return html + "</table>" + FormatOmittedRows(table) + '\n';
}

// Renders `document` as HTML with inline styles, which email clients require.
std::string RenderHtmlEmail(const Document& document, std::string_view report_url) {
  std::string html = Format(
      R"(<!doctype html><html lang="en"><head><meta charset="utf-8"></head>)"
      R"(<body style="font:14px/1.45 Arial,sans-serif;color:#{:06X};max-width:820px">)"
      R"(<h1 style="margin-bottom:0">{}</h1><p style="color:#{:06X};margin-top:4px">{}</p>)",
      kTextColor, EscapeHtml(document.title), kMutedTextColor, EscapeHtml(document.subtitle));
  html += RenderHtmlList(document.summary);
  if (!report_url.empty())
    html += Format(R"(<p><a href="{}">Open the report</a></p>)", EscapeHtml(report_url));
  for (const Section& section : document.sections) {
    html += Format(R"(<h2 style="margin:28px 0 8px">{}</h2>)", section.title);
    html += RenderHtmlMetrics(section.metrics) + RenderHtmlList(section.notes);
    for (const Table& table : BuildTextTables(section)) html += RenderHtmlTable(table);
  }
  return html + "</body></html>\n";
}

}  // namespace

EmailBody RenderEmail(const analysis::Report& report, std::string_view report_url) {
  constexpr size_t kMaxEmailRows = 5;
  constexpr size_t kTextWidth = 100;
  const Document document = BuildReportDocument(report, kMaxEmailRows);
  std::string text = WriteText(document, kTextWidth, false);
  if (!report_url.empty()) text += Format("\n{}\n", report_url);
  return {Format("{}: {}, {} to {}", document.title, report.project,
                 FormatReportDate(report, report.query.from),
                 FormatReportDate(report, report.query.until)),
          std::move(text), RenderHtmlEmail(document, report_url)};
}

}  // namespace testscope::report
