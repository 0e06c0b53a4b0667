#include "analysis/failures/message_normalizer.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <span>

#include "analysis/failures/stacks/stack_text.h"

namespace testscope::analysis {
namespace {

constexpr auto kTimeUnits = std::to_array<std::string_view>(
    {"ns", "us", "µs", "ms", "s", "m", "h", "sec", "secs", "second", "seconds", "millis",
     "milliseconds", "microseconds", "nanoseconds", "min", "minute", "minutes"});
constexpr auto kCodeLabels = std::to_array<std::string_view>(
    {"status", "code", "errno", "signal", "http", "statuscode", "returncode"});
constexpr auto kVolatileLabels =
    std::to_array<std::string_view>({"port", "pid", "line", "thread", "goroutine", "seed"});
constexpr auto kTemporaryDirectories =
    std::to_array<std::string_view>({"/tmp/", "/var/folders/", "\\Temp\\", "/_temp/"});

bool IsDigitAt(std::string_view text, size_t index) {
  return index < text.size() && absl::ascii_isdigit(text[index]);
}

bool IsAlphanumericAt(std::string_view text, size_t index) {
  return index < text.size() && absl::ascii_isalnum(text[index]);
}

// Returns the length of the UUID, address, hash or random token at the start of `text`, or 0.
size_t MatchGeneratedId(std::string_view text, std::string_view word) {
  constexpr size_t kUuidLength = 36;
  if (word.size() < 3) return 0;
  const bool is_hex = std::ranges::all_of(word, absl::ascii_isxdigit);
  if (is_hex && word.size() == 8 && text.size() >= kUuidLength && text[8] == '-' &&
      text[13] == '-' && text[18] == '-' && text[23] == '-') {
    return kUuidLength;
  }
  if (word.starts_with("0x")) return word.size();
  size_t digit_run_count = 0;
  for (size_t i = 0; i < word.size(); ++i) {
    digit_run_count += IsDigitAt(word, i) && !IsDigitAt(word, i + 1) ? 1 : 0;
  }
  // Without a digit, a hex identifier must be longer than words such as "decade" and "defaced".
  const bool is_number = std::ranges::all_of(word, absl::ascii_isdigit);
  if (is_hex && !is_number && word.size() >= (digit_run_count > 0 ? 6 : 8)) return word.size();
  return word.size() >= 8 && digit_run_count >= 3 ? word.size() : 0;
}

// Returns the length of the time unit at the start of `text`, with an optional space, or 0.
size_t MatchTimeUnit(std::string_view text) {
  const size_t begin = text.starts_with(' ') ? 1 : 0;
  size_t end = begin + (text.substr(begin).starts_with("µ") ? 2 : 0);
  while (end < text.size() && absl::ascii_isalpha(text[end])) ++end;
  return std::ranges::contains(kTimeUnits, text.substr(begin, end - begin)) ? end : 0;
}

class LineNormalizer {
 public:
  LineNormalizer(std::string_view line, std::vector<std::string>& operands)
      : line_(line), operands_(operands) {
    output_.reserve(line.size());
  }

  std::string Normalize() && {
    while (index_ < line_.size()) {
      const char c = line_[index_];
      if (IsAtAbsolutePath()) {
        SkipDirectories();
      } else if (absl::ascii_isalnum(c)) {
        ReadWord();
      } else {
        const bool is_space = absl::ascii_isspace(c);
        if (!is_space || (!output_.empty() && output_.back() != ' ')) output_ += is_space ? ' ' : c;
        ++index_;
      }
    }
    if (output_.ends_with(' ')) output_.pop_back();
    return std::move(output_);
  }

 private:
  bool IsAtAbsolutePath() const {
    const std::string_view rest = line_.substr(index_);
    if (rest.size() < 3 || (rest[0] != '/' && rest[1] != ':' && rest[0] != 'f')) return false;
    if (index_ > 0 && !std::string_view(" \t'\"`([{=,").contains(line_[index_ - 1])) return false;
    return (rest[0] == '/' && rest[1] != ' ' && rest[1] != '/') || rest.substr(1, 2) == ":\\" ||
           rest.starts_with("file:/");
  }

  // Skips the directories of a path, and also a file name that looks generated.
  void SkipDirectories() {
    const std::string_view rest = line_.substr(index_);
    const std::string_view path = rest.substr(0, rest.find_first_of(" \t'\"`()[]{}<>,;"));
    const std::string_view name = GetFileName(path);
    const bool is_generated =
        ContainsAny(path, kTemporaryDirectories) &&
        (name.find('.', 1) == std::string_view::npos || name.starts_with("tmp"));
    output_ += "…/";
    index_ += path.size() - (is_generated ? 0 : name.size());
  }

  void ReadWord() {
    size_t end = index_;
    while (IsAlphanumericAt(line_, end)) ++end;
    const std::string_view word = line_.substr(index_, end - index_);
    if (const size_t length = MatchGeneratedId(line_.substr(index_), word); length > 0) {
      AppendPlaceholder();
      index_ += length;
    } else {
      while (index_ < end) {
        if (IsDigitAt(line_, index_)) {
          ReadNumber();
        } else {
          output_ += line_[index_++];
        }
      }
    }
    previous_word_ = word;
  }

  // Reads a number with its separators, so an IP address or a timestamp is one number.
  void ReadNumber() {
    const size_t begin = index_;
    size_t separator_count = 0;
    while (true) {
      while (IsDigitAt(line_, index_)) ++index_;
      if (!IsDigitAt(line_, index_ + 1) || !std::string_view(".:-").contains(line_[index_])) break;
      separator_count += line_[index_++] == '.' ? 1 : 2;
    }
    const std::string_view number = line_.substr(begin, index_ - begin);
    const size_t unit_length = MatchTimeUnit(line_.substr(index_));
    index_ += unit_length;
    const bool is_volatile = unit_length > 0 || separator_count > 1 || IsVolatile(number, begin);
    if (!is_volatile && IsCode(number)) {
      output_ += number;
      return;
    }
    if (!is_volatile) operands_.emplace_back(number);
    AppendPlaceholder();
  }

  bool IsVolatile(std::string_view number, size_t begin) const {
    // Ephemeral ports, process ids and timestamps have five or more digits, as do round constants.
    const bool is_round_constant = number.size() < 10 && number.ends_with("000");
    if (std::min(number.find('.'), number.size()) >= 5 && !is_round_constant) return true;
    // In "host:80", "cart.go:12" and "worker-3", the number is a part of a name.
    const bool is_suffix = begin >= 2 && (line_[begin - 1] == ':' || line_[begin - 1] == '-') &&
                           (IsAlphanumericAt(line_, begin - 2) || line_[begin - 2] == ']');
    return is_suffix || IsAfterLabel(kVolatileLabels);
  }

  // Two exit codes have different causes, unlike two measured values.
  bool IsCode(std::string_view number) const {
    return number.size() <= 3 && IsAfterLabel(kCodeLabels);
  }

  bool IsAfterLabel(std::span<const std::string_view> labels) const {
    return std::ranges::any_of(labels, [&](std::string_view label) {
      return std::ranges::equal(previous_word_, label, {}, absl::ascii_tolower);
    });
  }

  // Folds a sequence such as "#, #" into one placeholder, since its length can vary.
  void AppendPlaceholder() {
    if (output_.ends_with("#, ")) output_.resize(output_.size() - 2);
    if (!output_.ends_with('#')) output_ += '#';
  }

  std::string_view line_;
  std::vector<std::string>& operands_;
  size_t index_ = 0;
  std::string_view previous_word_;
  std::string output_;
};

}  // namespace

std::string NormalizeMessageLine(std::string_view line, std::vector<std::string>& operands) {
  return LineNormalizer(line, operands).Normalize();
}

}  // namespace testscope::analysis
