#include "model/execution.h"

#include "base/text.h"
#include "model/enum_names.h"

namespace testscope {

std::string_view GetVerdictName(Verdict verdict) { return GetEnumName(verdict); }

std::string_view GetFailureHeadline(const Failure& failure) {
  for (const std::string* text : {&failure.message, &failure.stack, &failure.type}) {
    if (const std::string_view line = GetFirstLine(*text); !line.empty())
      return Truncate(line, 300);
  }
  return {};
}

}  // namespace testscope
