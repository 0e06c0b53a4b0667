#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace testscope::report {

// Formats `seconds` as text such as "850ms" or "3m 20s".
std::string FormatSeconds(double seconds);

// Formats `percent` with at most one decimal. Returns "0%" and "100%" only for exactly those
// values.
std::string FormatPercent(double percent);

// Joins `parts` as "a", "a and b" or "a, b and c".
std::string JoinWithAnd(const std::vector<std::string>& parts);

// Converts untrusted `text` to one line, without characters that a terminal or XML would not
// display as text.
std::string ToSingleLine(std::string_view text);

// Returns the width of `text` in terminal columns.
size_t GetDisplayWidth(std::string_view text);
// Truncates `text` to `width` terminal columns. Truncated text ends in an ellipsis.
std::string TruncateToWidth(std::string_view text, size_t width);
// Wraps `text` at spaces into lines of `width` columns. A longer word is not split.
std::vector<std::string> WrapText(std::string_view text, size_t width);

}  // namespace testscope::report
