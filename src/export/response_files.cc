#include "export/response_files.h"

#include "base/format.h"
#include "net/http/url.h"

namespace testscope::site {

Status ResponseFiles::WriteResponse(const net::Request& key, std::string_view json) {
  // The web app's request paths are relative to this prefix.
  constexpr std::string_view kApiPrefix = "/api/v1";
  const std::string_view path = std::string_view(key.path).substr(kApiPrefix.size());
  if (key.query.empty()) return sink_(Format("{}.json", path.substr(1)), json);
  const std::string file = Format("{}/{}.json", path.substr(1), files_by_target_.size());
  files_by_target_[net::BuildRequestTarget(path, key.query)] = file;
  return sink_(file, json);
}

Status ResponseFiles::WriteManifest(ExportManifest manifest) {
  manifest.files = files_by_target_;
  return sink_("manifest.json", api::ToJson(manifest));
}

}  // namespace testscope::site
