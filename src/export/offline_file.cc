#include "export/offline_file.h"

#include <string_view>
#include <utility>

#include "base/format.h"
#include "export/response_export.h"

namespace testscope::site {

Result<std::string> BuildOfflineFile(const ExportContext& context, api::AnalysisScope scope,
                                     std::string title) {
  const std::string html_template = TRY(context.read_web_file("offline.html"));
  const size_t placeholder_index = html_template.find("<!--responses-->");
  std::string page = html_template.substr(0, placeholder_index);
  const ExportPlan plan{.scope = std::move(scope),
                        .title = std::move(title),
                        .max_runs = 30,
                        .max_results = 100'000,
                        .max_tests = 200,
                        .home_path = "/report"};
  TRY(ExportResponses(context, plan, [&](const std::string& path, std::string_view json) -> Status {
    // The spare capacity takes the small responses and the rest of the template without a copy.
    if (page.size() + json.size() > page.capacity())
      page.reserve(page.size() + json.size() + 2 * html_template.size());
    page += Format(R"(<script type="application/json" id="{}">)", path);
    // In JSON, "<" occurs only inside strings. Escaping it prevents any text from closing the
    // script element.
    for (size_t index = 0; (index = json.find('<')) != json.npos; json.remove_prefix(index + 1))
      page.append(json.substr(0, index)).append("\\u003c");
    page += json;
    page += "</script>\n";
    return {};
  }));
  page.append(html_template, placeholder_index);
  return page;
}

}  // namespace testscope::site
