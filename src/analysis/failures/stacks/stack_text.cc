#include "analysis/failures/stacks/stack_text.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace testscope::analysis {

std::vector<std::string_view> SplitTrimmedLines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    while (!line.empty() && absl::ascii_isspace(line.front())) line.remove_prefix(1);
    while (!line.empty() && absl::ascii_isspace(line.back())) line.remove_suffix(1);
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

std::string_view GetFileName(std::string_view path) {
  size_t begin = path.size();
  while (begin > 0 && path[begin - 1] != '/' && path[begin - 1] != '\\') --begin;
  return path.substr(begin);
}

uint32_t ConsumeNumberSuffix(std::string_view& text) {
  size_t begin = text.size();
  while (begin > 0 && absl::ascii_isdigit(text[begin - 1])) --begin;
  if (begin == 0 || text[begin - 1] != ':') return 0;
  const uint32_t number = ParseLineNumber(text.substr(begin));
  if (number > 0) text = text.substr(0, begin - 1);
  return number;
}

uint32_t ParseLineNumber(re2::StringPiece digits) {
  uint32_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

bool IsDumpHeader(std::string_view line) {
  static constexpr auto kDumpHeaders = std::to_array<std::string_view>(
      {"Call log:", "Ignored nodes:", "attachment #", "Error Context:", "Retry #", "goroutine "});
  return StartsWithAny(line, kDumpHeaders);
}

bool IsSourceExcerpt(std::string_view line) {
  const size_t index = line.find_first_not_of("> 0123456789");
  return line.starts_with("? ") || (index != std::string_view::npos && line[index] == '|');
}

bool ContainsAny(std::string_view text, std::span<const std::string_view> substrings) {
  return std::ranges::any_of(substrings, [&](auto substring) { return text.contains(substring); });
}

bool StartsWithAny(std::string_view text, std::span<const std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
}

}  // namespace testscope::analysis
