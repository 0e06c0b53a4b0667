#pragma once

#include <string>
#include <string_view>

namespace testscope::app {

// Returns TESTSCOPE_PUBLIC_URL without a trailing slash, or an empty string if it is not set.
std::string GetPublicUrl();

// Returns the public URL of the web page `path` for `project`, or an empty string if no public URL
// is set.
std::string MakePageUrl(std::string_view path, std::string_view project);

}  // namespace testscope::app
