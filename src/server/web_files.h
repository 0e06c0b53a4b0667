#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace testscope::server {

// Returns the content of a file that web/build.js generates, such as "app.js". Returns kNotFound
// for any other `name`.
Result<std::string> ReadWebFile(std::string_view name);

// Like ReadWebFile, but returns the gzipped bytes that are embedded in the executable.
Result<std::string_view> GetGzippedWebFile(std::string_view name);

}  // namespace testscope::server
