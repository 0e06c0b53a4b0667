#include "base/surrogates.h"

#include <re2/re2.h>

#include <string_view>

namespace testscope {

void ReplaceLoneSurrogates(std::span<char> json) {
  static const RE2 kEscapePattern(
      R"((?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\u(d[89a-f][0-9a-f]{2})|\\\\)",
      RE2::Latin1);
  const std::string_view text(json.data(), json.size());
  if (!text.contains("\\ud") && !text.contains("\\uD")) return;
  re2::StringPiece remaining(json.data(), json.size());
  for (re2::StringPiece lone_surrogate;
       RE2::FindAndConsume(&remaining, kEscapePattern, &lone_surrogate);) {
    if (!lone_surrogate.empty())
      std::string_view("FFFD").copy(&json[lone_surrogate.data() - json.data()], 4);
  }
}

}  // namespace testscope
