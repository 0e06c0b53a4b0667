#pragma once

#include <string>

#include "base/error.h"

namespace testscope::formats {

// Converts `bytes` to UTF-8 according to the byte order mark or XML declaration, and removes the
// mark and all NUL bytes. Input that declares no encoding is not converted.
Result<std::string> ToUtf8(std::string bytes);

}  // namespace testscope::formats
