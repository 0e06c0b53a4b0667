#include "analysis/search/name_search.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace testscope::analysis {
namespace {

// The characters that FormatDisplayName inserts between the parts of a name.
constexpr std::string_view kDisplayNameSeparators = ">[]";

// Returns whether `text` contains `word`, ignoring the case of ASCII letters. `word` must be in
// lower case.
bool ContainsIgnoringAsciiCase(std::string_view text, std::string_view word) {
  const auto equals_ignore_case = [](char c, char lowercase_char) {
    return absl::ascii_tolower(c) == lowercase_char;
  };
  // The two cases of a letter differ only in this bit.
  constexpr char kCaseBit = 0x20;
  const int first_char = word[0] | kCaseBit;
  for (size_t position = 0; position + word.size() <= text.size(); ++position) {
    if ((text[position] | kCaseBit) == first_char &&
        std::ranges::equal(text.substr(position, word.size()), word, equals_ignore_case)) {
      return true;
    }
  }
  return false;
}

bool HasOnlyAsciiBytes(std::string_view text) {
  unsigned char combined_bits = 0;
  for (const unsigned char byte : text) combined_bits |= byte;
  return absl::ascii_isascii(combined_bits);
}

}  // namespace

NameSearch::NameSearch(std::string_view text) {
  const std::vector<std::string> words = absl::StrSplit(ToLower(text), ' ', absl::SkipWhitespace());
  for (const std::string& word : words)
    words_.push_back({word, word.find_first_of(kDisplayNameSeparators) != std::string::npos});
}

bool NameSearch::ContainsAllWords(const TestName& name) const {
  // Most names are decided by their parts, which is much faster than joining and case-folding them.
  bool are_all_words_in_parts = true;
  for (const Word& word : words_) {
    const auto contains_word = [&](std::string_view part) {
      return ContainsIgnoringAsciiCase(part, word.text);
    };
    if (contains_word(name.title) || contains_word(name.suite) || contains_word(name.file_path))
      continue;
    are_all_words_in_parts = false;
    const std::array<std::string_view, 5> parts = {name.title, name.suite, name.file_path,
                                                   name.params, name.params_hash};
    if (!word.may_span_parts && name.duplicate_index == 1 && !contains_word(name.params) &&
        !contains_word(name.params_hash) && std::ranges::all_of(parts, HasOnlyAsciiBytes)) {
      return false;
    }
  }
  if (are_all_words_in_parts) return true;
  const std::string text = ToLower(FormatDisplayName(name) + ' ' + name.file_path);
  return std::ranges::all_of(words_, [&](const Word& word) { return text.contains(word.text); });
}

}  // namespace testscope::analysis
