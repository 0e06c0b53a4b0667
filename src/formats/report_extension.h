#pragma once

#include <string>
#include <string_view>

namespace testscope::formats {

// Returns the extension of `file_name` in lower case and without the dot if report files use it,
// and otherwise an empty string. A final ".gz" is ignored, so "Junit.XML.gz" gives "xml".
std::string GetReportExtension(std::string_view file_name);

}  // namespace testscope::formats
