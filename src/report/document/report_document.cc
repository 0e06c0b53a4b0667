#include "report/document/report_document.h"

#include <algorithm>

#include "base/format.h"
#include "base/text.h"
#include "report/document/summary_sentences.h"
#include "report/document/text_format.h"
#include "report/sections/sections.h"

namespace testscope::report {
namespace {

std::string FormatReportScope(const analysis::Report& report) {
  const analysis::Query& query = report.query;
  std::vector<std::string> parts{
      Format("{} to {} {}", sections::FormatLocalTime(report, query.from + Millis(1)),
             sections::FormatLocalTime(report, query.until), query.time_zone)};
  const auto add_part = [&](const char* prefix, const std::string& value) {
    if (!value.empty()) parts.push_back(prefix + value);
  };
  add_part("project ", report.project);
  add_part(query.cycles.size() == 1 ? "cycle " : "cycles ", JoinWithAnd(query.cycles));
  add_part("branch ", query.branch);
  add_part("environment ", query.environment);
  add_part("owner ", query.owner);
  return ToSingleLine(JoinText(parts, " · "));
}

}  // namespace

std::string FormatReportDate(const analysis::Report& report, Instant instant) {
  return Format("{:%F}", sections::ToReportTime(report, instant));
}

Document BuildReportDocument(const analysis::Report& report, size_t row_limit) {
  Document document{ToSingleLine(report.title), FormatReportScope(report)};
  for (const std::string& sentence : BuildSummarySentences(report))
    document.summary.push_back(ToSingleLine(sentence));
  if (report.kpis.runs == 0) {
    document.sections.push_back(sections::BuildChangesSection(report, row_limit));
  } else {
    document.sections = {sections::BuildOverviewSection(report, row_limit),
                         sections::BuildChangesSection(report, row_limit),
                         sections::BuildStabilitySection(report, row_limit),
                         sections::BuildDurationSection(report, row_limit),
                         sections::BuildCausesSection(report),
                         sections::BuildFlakinessSection(report, row_limit),
                         sections::BuildTeamsSection(report.teams, row_limit),
                         sections::BuildHygieneSection(report, row_limit),
                         sections::BuildPatternsSection(report, row_limit)};
  }
  std::erase_if(document.sections, [](const Section& section) { return section.empty(); });
  return document;
}

}  // namespace testscope::report
