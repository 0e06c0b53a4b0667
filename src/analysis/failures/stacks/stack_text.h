#pragma once

#include <re2/stringpiece.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

// Text functions that the stack parsers share. Each result is a view into the argument.
namespace testscope::analysis {

// Returns the lines of `text` that are not blank, without surrounding ASCII white space.
std::vector<std::string_view> SplitTrimmedLines(std::string_view text);

// Returns the part of `path` after its last slash or backslash.
std::string_view GetFileName(std::string_view path);

// Removes ":123" from the end of `text` and returns the number. Returns 0 if there is none.
uint32_t ConsumeNumberSuffix(std::string_view& text);

// Returns the value of the captured `digits`, or 0 if they are absent or overflow.
uint32_t ParseLineNumber(re2::StringPiece digits);

inline std::string_view ToView(re2::StringPiece capture) {
  return {capture.data(), capture.size()};
}

// Returns whether `line` starts a dump of state, which differs in every run.
bool IsDumpHeader(std::string_view line);

// Matches a source excerpt ("> 12 | code"), a column marker and the hint lines of a Python diff.
bool IsSourceExcerpt(std::string_view line);

bool ContainsAny(std::string_view text, std::span<const std::string_view> substrings);
bool StartsWithAny(std::string_view text, std::span<const std::string_view> prefixes);

}  // namespace testscope::analysis
