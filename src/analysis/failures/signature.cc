#include "analysis/failures/signature.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/execution.h"

namespace testscope::analysis {
namespace {

// A matcher returns the length of its match at `position` in `line`, or 0 if there is no match.
using Matcher = size_t (*)(std::string_view line, size_t position);

// Returns true if `c` starts a two-byte UTF-8 character. These are the letters of scripts that
// separate words with spaces.
bool IsLetterLeadByte(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte >= 0xC3 && byte <= 0xDF;
}

bool IsWordCharBefore(std::string_view line, size_t position) {
  return (position >= 1 && absl::ascii_isalnum(line[position - 1])) ||
         (position >= 2 && IsLetterLeadByte(line[position - 2]));
}

bool IsWordCharAt(std::string_view line, size_t position) {
  return position < line.size() &&
         (absl::ascii_isalnum(line[position]) || IsLetterLeadByte(line[position]));
}

size_t CountMatchingChars(std::string_view line, size_t position,
                          bool (*predicate)(unsigned char)) {
  size_t end = position;
  while (end < line.size() && predicate(line[end])) ++end;
  return end - position;
}

size_t MatchUuid(std::string_view line, size_t position) {
  static constexpr std::string_view kUuidPattern = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  const auto matches_pattern = [](char c, char pattern_char) {
    return pattern_char == '-' ? c == '-' : absl::ascii_isxdigit(c);
  };
  return std::ranges::equal(line.substr(position, kUuidPattern.size()), kUuidPattern,
                            matches_pattern)
             ? kUuidPattern.size()
             : 0;
}

size_t MatchPrefixedHex(std::string_view line, size_t position) {
  const std::string_view prefix = line.substr(position, 2);
  if (prefix != "0x" && prefix != "0X") return 0;
  const size_t digit_count = CountMatchingChars(line, position + 2, absl::ascii_isxdigit);
  return digit_count > 0 ? digit_count + 2 : 0;
}

// Matches a whole word of hex digits. A word without a decimal digit needs at least 8 characters,
// which excludes "decade" and "defaced".
size_t MatchHexId(std::string_view line, size_t position) {
  if (IsWordCharBefore(line, position)) return 0;
  const std::string_view word =
      line.substr(position, CountMatchingChars(line, position, absl::ascii_isxdigit));
  if (word.size() < 6 || IsWordCharAt(line, position + word.size())) return 0;
  const size_t digit_count = std::ranges::count_if(word, absl::ascii_isdigit);
  return digit_count < word.size() && (digit_count > 0 || word.size() >= 8) ? word.size() : 0;
}

size_t MatchNumber(std::string_view line, size_t position) {
  const size_t integer_digits = CountMatchingChars(line, position, absl::ascii_isdigit);
  if (integer_digits == 0 || !line.substr(position + integer_digits).starts_with('.'))
    return integer_digits;
  const size_t fraction_digits =
      CountMatchingChars(line, position + integer_digits + 1, absl::ascii_isdigit);
  return fraction_digits > 0 ? integer_digits + 1 + fraction_digits : integer_digits;
}

size_t MatchQuote(std::string_view line, size_t position) {
  struct QuotePair {
    std::string_view open, close;
    bool may_be_apostrophe;
  };
  static constexpr std::array<QuotePair, 4> kQuotePairs{
      {{"\"", "\"", false}, {"“", "”", false}, {"'", "'", true}, {"‘", "’", true}}};
  for (const auto& [open, close, may_be_apostrophe] : kQuotePairs) {
    if (!line.substr(position).starts_with(open) ||
        (may_be_apostrophe && IsWordCharBefore(line, position)))
      continue;
    size_t end = line.find(close, position + open.size());
    while (end != std::string_view::npos && may_be_apostrophe && IsWordCharBefore(line, end) &&
           IsWordCharAt(line, end + close.size())) {
      end = line.find(close, end + close.size());
    }
    if (end != std::string_view::npos) return end + close.size() - position;
  }
  return 0;
}

size_t MatchVariableToken(std::string_view line, size_t position) {
  if (!absl::ascii_isxdigit(line[position])) return MatchQuote(line, position);
  for (const Matcher match : {MatchUuid, MatchPrefixedHex, MatchHexId, MatchNumber}) {
    if (const size_t length = match(line, position); length > 0) return length;
  }
  return 0;
}

size_t MatchSpace(std::string_view line, size_t position) {
  static constexpr std::string_view kNoBreakSpace = "\u00A0";
  if (line.substr(position).starts_with(kNoBreakSpace)) return kNoBreakSpace.size();
  return absl::ascii_isspace(line[position]) ? 1 : 0;
}

}  // namespace

std::string ComputeSignature(std::string_view message) {
  const Failure failure{.message = std::string(message)};
  const std::string_view line = Trim(GetFailureHeadline(failure));
  std::string signature;
  for (size_t position = 0; position < line.size();) {
    if (const size_t token_length = MatchVariableToken(line, position); token_length > 0) {
      signature += "…";
      position += token_length;
    } else if (const size_t space_length = MatchSpace(line, position); space_length > 0) {
      if (!signature.ends_with(' ')) signature += ' ';
      position += space_length;
    } else {
      signature += line[position++];
    }
  }
  return ToLower(signature);
}

}  // namespace testscope::analysis
