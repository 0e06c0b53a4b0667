#include "report/writers/csv_escape.h"

#include <absl/strings/str_replace.h>

#include "base/text.h"

namespace testscope::report {

std::string EscapeCsvField(std::string text) {
  if (Trim(text).find_first_of("=+-@") == 0) text.insert(0, 1, '\'');
  if (text.find_first_of(",;\"\r\n") == std::string::npos) return text;
  return '"' + absl::StrReplaceAll(text, {{"\"", "\"\""}}) + '"';
}

}  // namespace testscope::report
