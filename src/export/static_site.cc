#include "export/static_site.h"

#include <functional>

#include "export/response_export.h"
#include "export/site_directory.h"

namespace testscope::site {
namespace {

constexpr size_t kMaxSiteResults = 5'000'000;

Status WriteSiteFiles(const ExportContext& context, const StaticSiteOptions& options,
                      SiteDirectory& directory) {
  const ExportPlan plan{.scope = {.until = options.until},
                        .include_all_reports = true,
                        .max_runs = options.max_runs,
                        .max_results = kMaxSiteResults,
                        .max_tests = options.max_tests,
                        .home_path = "/"};
  TRY(ExportResponses(context, plan, std::bind_front(&SiteDirectory::Write, &directory)));
  TRY(directory.Write("assets/app.js", TRY(context.read_web_file("app.js"))));
  TRY(directory.Write("assets/app.css", TRY(context.read_web_file("app.css"))));
  return directory.Write("index.html", TRY(context.read_web_file("site.html")));
}

}  // namespace

Result<size_t> WriteStaticSite(const ExportContext& context, const StaticSiteOptions& options) {
  SiteDirectory directory(options.output_directory);
  const Status status = WriteSiteFiles(context, options, directory);
  // The list is written after a failure too, so that the next export can replace the partial one.
  TRY(directory.WriteFileList());
  TRY(status);
  return directory.file_count();
}

}  // namespace testscope::site
