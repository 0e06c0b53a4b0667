#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/format.h"

namespace testscope {

// Converts `text` to valid UTF-8 (invalid bytes become U+FFFD), removes terminal escape sequences
// and control characters other than tab and line feed, and normalizes line endings to line feeds.
void CleanText(std::string& text);
std::string ToCleanText(std::string text);

// Returns `text` without leading and trailing whitespace, as JavaScript defines whitespace.
std::string_view Trim(std::string_view text);

// Converts `text` to lower case using Unicode case mappings.
std::string ToLower(std::string_view text);

// Returns the longest prefix of `text` that has at most `max_bytes` and does not split a UTF-8
// sequence.
std::string_view Truncate(std::string_view text, size_t max_bytes);

// Returns the first non-blank line of `text`, trimmed.
std::string_view GetFirstLine(std::string_view text);

// Splits `text` into lower-case words of letters and digits. It also splits at camel-case
// boundaries ("logsIn") and after acronyms ("HTTPServer"). Each Han or kana character is one word.
std::vector<std::string> SplitWords(std::string_view text);

// Parses a decimal integer, ignoring surrounding whitespace.
std::optional<int64_t> ParseInteger(std::string_view text);

// Formats `number` with thousands separators, such as "12,345" or "12,345.7".
std::string FormatNumber(double number, int decimals = 0);

// Formats `count` with a noun, such as "1 run" or "2,000 runs". `plural` defaults to `singular`
// plus "s".
std::string FormatCount(int64_t count, std::string_view singular, std::string_view plural = {});

// Returns the shortest decimal text that parses back to `number`. Only very large and very small
// values get an exponent.
std::string FormatShortest(double number);

// Returns the formatted `items`, separated by `separator`.
template <std::ranges::input_range Range>
std::string JoinText(Range&& items, std::string_view separator) {
  std::string text;
  std::string_view prefix;
  for (const auto& item : items) {
    text += Format("{}{}", std::exchange(prefix, separator), item);
  }
  return text;
}

std::string ToHex(std::string_view bytes);
std::optional<std::string> FromHex(std::string_view hex);

// Escapes `text` for use as HTML or XML content or as a quoted attribute value.
std::string EscapeHtml(std::string_view text);

}  // namespace testscope
