#include "report/document/text_format.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <utf8proc.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/time.h"

namespace testscope::report {
namespace {

// Removes the first character from `text` and returns its display width.
size_t ConsumeCharacter(std::string_view& text) {
  utf8proc_int32_t code_point = 0;
  const auto byte_count = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                           std::ssize(text), &code_point);
  text.remove_prefix(std::max<utf8proc_ssize_t>(byte_count, 1));
  return byte_count > 0 ? utf8proc_charwidth(code_point) : 1;
}

}  // namespace

std::string FormatSeconds(double seconds) {
  return FormatDuration(Millis(std::llround(seconds * 1000)));
}

std::string FormatPercent(double percent) {
  std::string text = FormatNumber(percent, 1);
  if (text == "0.0" && percent > 0) return "<0.1%";
  if (text == "100.0" && percent < 100) return ">99.9%";
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text + '%';
}

std::string JoinWithAnd(const std::vector<std::string>& parts) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) {
    text.append(i == 0 ? "" : i + 1 == parts.size() ? " and " : ", ").append(parts[i]);
  }
  return text;
}

std::string ToSingleLine(std::string_view text) {
  return absl::StrReplaceAll(
      ToCleanText(std::string(text)),
      {{"\n", " "}, {"\t", " "}, {"\uFFFE", "\uFFFD"}, {"\uFFFF", "\uFFFD"}});
}

size_t GetDisplayWidth(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += ConsumeCharacter(text);
  return width;
}

std::string TruncateToWidth(std::string_view text, size_t width) {
  if (GetDisplayWidth(text) <= width) return std::string(text);
  std::string_view rest = text;
  size_t kept_bytes = 0;
  for (size_t used_width = ConsumeCharacter(rest); used_width < width;
       used_width += ConsumeCharacter(rest)) {
    kept_bytes = text.size() - rest.size();
  }
  return std::string(text.substr(0, kept_bytes)) + "…";
}

std::vector<std::string> WrapText(std::string_view text, size_t width) {
  std::vector<std::string> lines;
  for (const auto part : absl::StrSplit(std::string(text), ' ', absl::SkipEmpty())) {
    const std::string word(part);
    if (lines.empty() || GetDisplayWidth(lines.back()) + 1 + GetDisplayWidth(word) > width) {
      lines.push_back(word);
    } else {
      lines.back().append(" ").append(word);
    }
  }
  return lines;
}

}  // namespace testscope::report
