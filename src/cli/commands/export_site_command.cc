#include <string>

#include "base/format.h"
#include "cli/client/backend.h"
#include "cli/client/export_context.h"
#include "cli/framework/command.h"
#include "cli/framework/terminal.h"
#include "export/static_site.h"

namespace testscope::cli {
namespace {

constexpr int64_t kMaxSitePages = 1'000'000;

Result<size_t> ParsePageCount(const Arguments& arguments, std::string_view option) {
  return TRY(arguments.GetInteger(option, 0, kMaxSitePages)).value_or(0);
}

Result<int> ExportSite(const Arguments& arguments) {
  const std::string output_directory = arguments.GetString("--out");
  const site::StaticSiteOptions options{.output_directory = output_directory,
                                        .until = arguments.GetString("--until"),
                                        .max_runs = TRY(ParsePageCount(arguments, "--runs")),
                                        .max_tests = TRY(ParsePageCount(arguments, "--tests"))};
  const auto backend = TRY(Backend::Open(arguments));
  const size_t file_count = TRY(site::WriteStaticSite(MakeExportContext(*backend), options));
  if (arguments.Has("--json")) {
    PrintJson({{"folder", output_directory}, {"files", file_count}});
  } else {
    Print(Format("Wrote {} files to {}. Any static web server can serve them, at any path.\n",
                 file_count, output_directory));
  }
  return kExitSuccess;
}

}  // namespace

Command ExportSiteCommand() {
  return {.name = "export-site",
          .summary = "Write the web pages and their data as a static site",
          .example = "testscope export-site -o public",
          .options = Options{{"-o,--out", "DIR", "The directory to write", "testscope-site"},
                             {"--runs", "N", "How many runs get a page", "100"},
                             {"--tests", "N", "How many tests get their history", "1000"},
                             {"--until", "TIME", "Leave out what came later"},
                             {"--json", "", "Print the result as JSON"}} +
                     MakeBackendOptions(),
          .run = ExportSite};
}

}  // namespace testscope::cli
