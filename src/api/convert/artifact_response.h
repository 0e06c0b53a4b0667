#pragma once

#include <string_view>

#include "net/http/message.h"
#include "store/tables/artifacts.h"

namespace testscope::api {

// Returns a response for `file` whose headers prevent the browser from executing it or giving it
// access to the web app's origin. `name` is the download file name and `range` is the request's
// Range header; both may be empty.
net::Response MakeArtifactResponse(store::ArtifactFile file, std::string_view name,
                                   std::string_view range);

}  // namespace testscope::api
