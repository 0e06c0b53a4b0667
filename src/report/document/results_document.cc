#include "report/document/results_document.h"

#include <algorithm>

#include "base/format.h"
#include "base/text.h"
#include "report/document/text_format.h"
#include "report/sections/sections.h"

namespace testscope::report {
namespace {

// Returns the message and stack trace of `failure`, truncated to kMaxLines and kMaxBytes.
std::string FormatFailureExcerpt(const Failure& failure) {
  constexpr size_t kMaxLines = 20;
  constexpr size_t kMaxBytes = 3000;
  const std::string_view message = Trim(failure.message);
  const std::string_view stack = Trim(failure.stack);
  std::string text(message.empty() && stack.empty() ? failure.type : message);
  if (stack.starts_with(message)) {
    if (!stack.empty()) text = stack;
  } else if (!stack.empty() && !message.contains(stack)) {
    text.append("\n\n").append(stack);
  }
  size_t end_offset = 0;
  for (size_t line = 0; line < kMaxLines && end_offset != std::string::npos; ++line)
    end_offset = text.find('\n', end_offset + 1);
  const std::string_view truncated = Truncate(text, std::min(end_offset, kMaxBytes));
  return truncated.size() < text.size() ? std::string(truncated) + "\n…" : text;
}

std::string FormatResultName(const ListedResult& result) {
  const std::string& file = result.test.file_path();
  std::string name = result.test.full_name();
  if (!file.empty() && !name.contains(file)) name += " (" + file + ")";
  return result.environment.empty() ? name : name + " [" + result.environment + "]";
}

Section BuildResultsSection(const char* title, const std::vector<ListedResult>& results,
                            size_t row_limit) {
  Section section{title};
  section.AddTable(FillTable(
      {title, {{"Test", Unit::kName}, {"Time", Unit::kSeconds}, {"Message", Unit::kName}}}, results,
      row_limit, [](const ListedResult& result) -> Row {
        return {FormatResultName(result), result.duration, result.headline};
      }));
  return section;
}

Section BuildFailedTestsSection(const ResultsSummary& summary, size_t row_limit) {
  Section section = BuildResultsSection("Failed tests", summary.failed, row_limit);
  for (Table& table : section.tables) {
    for (size_t i = 0; i < table.rows.size(); ++i) {
      const ListedResult& result = summary.failed[i];
      table.details.push_back(i < kMaxDetailedFailures ? FormatFailureExcerpt(result.failure)
                                                       : result.headline);
    }
  }
  return section;
}

Section BuildErrorsSection(const ResultsSummary& summary, size_t row_limit) {
  Table table = FillTable({"Errors outside tests", {{"Error", Unit::kName}, {"Type", Unit::kName}}},
                          summary.errors, row_limit, [](const Failure& error) -> Row {
                            return {GetFailureHeadline(error), error.type};
                          });
  for (size_t i = 0; i < table.rows.size(); ++i)
    table.details.push_back(FormatFailureExcerpt(summary.errors[i]));
  Section section{table.title};
  section.AddTable(std::move(table));
  return section;
}

Section BuildTotalsSection(const ResultsSummary& summary, const analysis::Report& report,
                           size_t row_limit) {
  const Counts& counts = summary.counts;
  Section section{"Totals",
                  {{"Passed", Unit::kCount, counts.passed},
                   {"Failed", Unit::kCount, counts.failed},
                   {"Flaky", Unit::kCount, counts.flaky},
                   {"Skipped", Unit::kCount, counts.skipped},
                   {"Time", Unit::kSeconds, summary.duration}}};
  if (report.kpis.coverage_pct)
    section.metrics.push_back({"Line coverage", Unit::kPercent, report.kpis.coverage_pct});
  section.AddTable(sections::BuildRepeatedErrorsTable(report.patterns, row_limit));
  section.AddTable(FillTable({"Slowest tests", {{"Test", Unit::kName}, {"Time", Unit::kSeconds}}},
                             summary.slowest, summary.slowest.size(),
                             [](const ListedResult& result) -> Row {
                               return {FormatResultName(result), result.duration};
                             }));
  return section;
}

}  // namespace

Document BuildResultsDocument(const ResultsSummary& summary, const analysis::Report& report,
                              size_t row_limit) {
  const Counts& counts = summary.counts;
  Document document{ToSingleLine(report.title)};
  document.summary = {Format("{}: {} passed, {} failed, {} flaky and {} skipped, in {}.",
                             FormatCount(counts.tests(), "test"), FormatNumber(counts.passed),
                             FormatNumber(counts.failed), FormatNumber(counts.flaky),
                             FormatNumber(counts.skipped), FormatDuration(summary.duration))};
  if (summary.crashed) document.summary.emplace_back("The run also failed outside any test.");
  document.sections = {BuildErrorsSection(summary, row_limit),
                       BuildFailedTestsSection(summary, row_limit),
                       BuildResultsSection("Passed on a retry", summary.flaky, row_limit),
                       BuildTotalsSection(summary, report, row_limit),
                       sections::BuildTeamsSection(report.teams, row_limit)};
  std::erase_if(document.sections, [](const Section& section) { return section.empty(); });
  return document;
}

}  // namespace testscope::report
