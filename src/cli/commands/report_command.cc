#include <unistd.h>

#include <filesystem>
#include <future>

#include "api/convert/report.h"
#include "api/operations/reports.h"
#include "app/core/application.h"
#include "app/history/outcome.h"
#include "app/reports/reports.h"
#include "base/format.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/client/export_context.h"
#include "cli/client/job_requests.h"
#include "cli/client/listing.h"
#include "cli/client/report_filters.h"
#include "cli/framework/terminal.h"
#include "cli/upload/job_upload.h"
#include "export/offline_file.h"
#include "report/document/text_format.h"
#include "report/writers/render.h"

namespace testscope::cli {
namespace {

// Returns the format from --json or --format, else from the extension of --out, else "text".
std::string ResolveReportFormat(const Arguments& arguments) {
  if (arguments.Has("--json")) return "json";
  const std::string extension =
      ToLower(std::filesystem::path(arguments.GetString("--out")).extension().string());
  std::string format = ToLower(arguments.GetString("--format"));
  // The extensions after .pptx are unsupported. They are listed so that they cause an error,
  // instead of plain text in a file such as report.pdf.
  for (const std::string_view known_extension :
       {".json", ".md", ".markdown", ".html", ".csv", ".xlsx", ".pptx", ".htm", ".pdf", ".xls",
        ".ppt", ".docx", ".ods", ".odp"}) {
    if (format.empty() && extension == known_extension) format = known_extension.substr(1);
  }
  return format.empty() ? "text" : format == "markdown" ? "md" : format;
}

bool HasOutputFile(const Arguments& arguments) {
  return arguments.Has("--out") && arguments.GetString("--out") != "-";
}

Result<std::string> RenderStoredReport(const Arguments& arguments, const std::string& format,
                                       const report::RenderOptions& render_options) {
  api::GetReportRequest request{.scope = TRY(ParseAnalysisScope(arguments))};
  request.title = arguments.GetString("--title");
  request.page.limit = TRY(arguments.GetInteger("--limit", 1, api::kMaxPageSize));
  const auto backend = TRY(Backend::Open(arguments));
  if (format == "html") {
    return site::BuildOfflineFile(MakeExportContext(*backend), request.scope, request.title);
  }
  // Unlike the error of ParseEnum, this error also names html.
  if (format != "json") TRY(report::GetRowLimit(format, {}));
  request.format = TRY(ParseEnum<api::ReportFormat>("--format", Trim(format)));
  request.width = static_cast<int64_t>(render_options.width);
  request.color = render_options.color;
  std::string bytes = TRY(backend->Call(api::kGetReportAs<api::RawResponse<>>, request)).body;
  if (format == "json" && !bytes.ends_with('\n')) bytes += '\n';
  return bytes;
}

// Warns about filter flags, which do not apply to report files. Environment variables cause no
// warning, because they may be set for other commands.
void WarnAboutIgnoredFilters(const Arguments& arguments) {
  for (const Option& option : MakePeriodOptions("") + MakeFilterOptions()) {
    if (!arguments.Has(option.name) || arguments.IsFromEnvironment(option.name)) continue;
    PrintWarning(Format("{} does not apply to a report on files", option.name));
  }
}

Result<std::string> RenderReportFromFiles(const Arguments& arguments, const std::string& format,
                                          report::RenderOptions render_options) {
  WarnAboutIgnoredFilters(arguments);
  const auto limit = TRY(arguments.GetInteger("--limit", 1, 1000));
  // The schema of the store is created while the files are parsed.
  auto backend_future = std::async(std::launch::async, Backend::OpenInMemory);
  app::PreparedUpload upload = TRY(PrepareReportPaths(arguments.GetStrings("PATH")));
  const auto backend = TRY(backend_future.get());
  const std::string project = TRY(SendUpload(*backend, std::move(upload))).project;
  app::Application& application = *backend->application();
  analysis::Query query =
      app::MakeFullHistoryQuery(*TRY(application.projects().OpenView(project)), application.now());
  if (arguments.Has("--tz")) query.time_zone = arguments.GetString("--tz");
  if (format == "html") {
    const api::AnalysisScope scope{.from = FormatInstant(query.from),
                                   .until = FormatInstant(query.until),
                                   .local = true,
                                   .tz = query.time_zone};
    return site::BuildOfflineFile(MakeExportContext(*backend), scope,
                                  arguments.GetString("--title"));
  }
  const auto analysis_report = TRY(app::MakeReport(
      application.analysis_cache(), *TRY(application.projects().OpenView(project)), query,
      application.now(), report::ToSingleLine(arguments.GetString("--title"))));
  if (format == "json") {
    return api::ToJson(api::ToReport(*analysis_report, limit ? *limit : SIZE_MAX)) + '\n';
  }

  const size_t row_limit = limit.value_or(
      std::max(report::kMaxDetailedFailures, TRY(report::GetRowLimit(format, render_options))));
  const report::ResultsSummary outcome =
      TRY(app::ReadOutcome(*TRY(application.projects().OpenView(project))));
  return TRY(report::RenderReport(
                 report::BuildResultsDocument(outcome, *analysis_report, row_limit), "", format,
                 render_options))
      .bytes;
}

Result<int> RunReport(const Arguments& arguments) {
  const std::string format = ResolveReportFormat(arguments);
  const bool has_output_file = HasOutputFile(arguments);
  if (!has_output_file && (format == "xlsx" || format == "pptx") && isatty(STDOUT_FILENO) != 0) {
    return InvalidInput("a terminal cannot show this format; add -o report.{}", format);
  }
  report::RenderOptions render_options;
  if (!has_output_file) render_options = {.width = GetOutputWidth(), .color = ShouldUseColor()};
  const std::string bytes =
      TRY(arguments.Has("PATH") ? RenderReportFromFiles(arguments, format, render_options)
                                : RenderStoredReport(arguments, format, render_options));
  if (has_output_file) {
    TRY(WriteFile(arguments.GetString("--out"), bytes));
  } else {
    Print(bytes);
  }
  return kExitSuccess;
}

}  // namespace

Command ReportCommand() {
  return {"report", "Report on the recorded history, or on some result files without storing them",
          "testscope report --period month -o report.pptx\n"
          "testscope report junit.xml --format md >> \"$GITHUB_STEP_SUMMARY\"",
          Options{{.name = "PATH",
                   .help = "Result files, directories or globs; all count, whatever their dates",
                   .repeatable = true},
                  {"--format", "NAME",
                   "text, json, md, html, csv, xlsx or pptx (default: by the file's extension)"},
                  {"-o,--out", "FILE", "Write to this file"},
                  {"--limit", "N", "Rows of each list (default: 10, and all in csv and xlsx)"}} +
              MakePeriodOptions("day, week, month or quarter (default: week)") +
              MakeHeadingOptions() + MakeFilterOptions() + MakeListingOptions(),
          RunReport};
}

}  // namespace testscope::cli
