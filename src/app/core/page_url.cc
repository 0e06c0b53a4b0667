#include "app/core/page_url.h"

#include "base/system.h"
#include "base/text.h"
#include "net/http/url.h"

namespace testscope::app {

std::string GetPublicUrl() {
  std::string url(Trim(GetEnv("TESTSCOPE_PUBLIC_URL")));
  while (url.ends_with('/')) url.pop_back();
  return url;
}

std::string MakePageUrl(std::string_view path, std::string_view project) {
  const std::string base_url = GetPublicUrl();
  if (base_url.empty()) return "";
  return base_url + net::BuildRequestTarget(path, {{"project", std::string(project)}});
}

}  // namespace testscope::app
