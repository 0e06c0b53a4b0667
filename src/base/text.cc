#include "base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <re2/re2.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/format.h"

namespace testscope {
namespace {

constexpr int32_t kReplacementCharacter = 0xFFFD;

// Removes the first code point from `text`, which must not be empty, and returns it.
int32_t ConsumeCodePoint(std::string_view& text) {
  int32_t code_point = 0;
  const auto length = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &code_point);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? code_point : kReplacementCharacter;
}

void AppendCodePoint(std::string& text, int32_t code_point) {
  std::array<uint8_t, 4> bytes{};
  text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code_point, bytes.data()));
}

bool IsContinuationByte(char byte) { return (byte & 0xC0) == 0x80; }

bool IsControl(int32_t code_point) {
  return (code_point < 0x20 && code_point != '\t' && code_point != '\n') ||
         (code_point >= 0x7F && code_point <= 0x9F);
}

bool IsSpace(int32_t code_point) {
  if (code_point < 0x80) return absl::ascii_isspace(code_point);
  const auto category = utf8proc_category(code_point);
  return code_point == 0xFEFF ||
         (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

// The loop has no early exit so that the compiler can vectorize it.
bool IsPlainAscii(std::string_view text) {
  unsigned char has_special_byte = 0;
  for (const unsigned char byte : text) {
    has_special_byte |= static_cast<int>(byte >= 0x7F) |
                        static_cast<int>(byte < 0x20 && byte != '\n' && byte != '\t');
  }
  return has_special_byte == 0;
}

enum class LetterClass { kNone, kLower, kUpper, kOther, kIdeograph };

LetterClass ClassifyLetter(int32_t code_point) {
  const auto category = utf8proc_category(code_point);
  if (category == UTF8PROC_CATEGORY_LU) return LetterClass::kUpper;
  if (category == UTF8PROC_CATEGORY_LL) return LetterClass::kLower;
  if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_NO) return LetterClass::kNone;
  return code_point >= 0x3040 && code_point <= 0x9FFF ? LetterClass::kIdeograph
                                                      : LetterClass::kOther;
}

bool IsWordStart(LetterClass previous, LetterClass current, std::string_view remaining) {
  if (previous == LetterClass::kNone || previous == LetterClass::kIdeograph) return true;
  if (current != LetterClass::kUpper) return current == LetterClass::kIdeograph;
  if (previous != LetterClass::kUpper) return true;
  return !remaining.empty() && ClassifyLetter(ConsumeCodePoint(remaining)) == LetterClass::kLower;
}

}  // namespace

void CleanText(std::string& text) {
  if (IsPlainAscii(text)) return;
  static const RE2 kEscapePattern(
      R"(\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B))", RE2::Latin1);
  if (text.contains('\x1b')) RE2::GlobalReplace(&text, kEscapePattern, "");
  std::string clean_text;
  clean_text.reserve(text.size());
  for (std::string_view remaining = text; !remaining.empty();) {
    const int32_t code_point = ConsumeCodePoint(remaining);
    if (code_point == '\r' && !remaining.starts_with('\n')) clean_text += '\n';
    if (!IsControl(code_point)) AppendCodePoint(clean_text, code_point);
  }
  text = std::move(clean_text);
}

std::string ToCleanText(std::string text) {
  CleanText(text);
  return text;
}

std::string_view Trim(std::string_view text) {
  const auto is_visible = [](char c) { return c > ' ' && c < 0x7F; };
  if (text.empty() || (is_visible(text.front()) && is_visible(text.back()))) return text;
  for (std::string_view remaining = text;
       !remaining.empty() && IsSpace(ConsumeCodePoint(remaining));)
    text = remaining;
  while (!text.empty()) {
    const std::string_view prefix = Truncate(text, text.size() - 1);
    std::string_view last_character = text.substr(prefix.size());
    if (!IsSpace(ConsumeCodePoint(last_character)) || !last_character.empty()) break;
    text = prefix;
  }
  return text;
}

std::string ToLower(std::string_view text) {
  std::string lower;
  if (IsPlainAscii(text)) {
    lower = text;
    absl::AsciiStrToLower(&lower);
    return lower;
  }
  while (!text.empty()) AppendCodePoint(lower, utf8proc_tolower(ConsumeCodePoint(text)));
  return lower;
}

std::string_view Truncate(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && IsContinuationByte(text[max_bytes])) --max_bytes;
  return text.substr(0, max_bytes);
}

std::string_view GetFirstLine(std::string_view text) {
  text = Trim(text);
  return Trim(text.substr(0, text.find('\n')));
}

std::vector<std::string> SplitWords(std::string_view text) {
  std::vector<std::string> words;
  for (LetterClass previous = LetterClass::kNone; !text.empty();) {
    const int32_t code_point = ConsumeCodePoint(text);
    const LetterClass current = ClassifyLetter(code_point);
    if (current != LetterClass::kNone) {
      if (IsWordStart(previous, current, text)) words.emplace_back();
      AppendCodePoint(words.back(), utf8proc_tolower(code_point));
    }
    previous = current;
  }
  return words;
}

std::optional<int64_t> ParseInteger(std::string_view text) {
  int64_t number = 0;
  if (!absl::SimpleAtoi({text.data(), text.size()}, &number)) return std::nullopt;
  return number;
}

std::string FormatNumber(double number, int decimals) {
  std::string text = Format("{:.{}f}", number, decimals);
  const size_t first_digit = text.starts_with('-') ? 1 : 0;
  for (size_t position = std::min(text.find('.'), text.size()); position > first_digit + 3;) {
    text.insert(position -= 3, 1, ',');
  }
  return text;
}

std::string FormatCount(int64_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return Format("1 {}", singular);
  return plural.empty() ? Format("{} {}s", FormatNumber(count), singular)
                        : Format("{} {}", FormatNumber(count), plural);
}

std::string FormatShortest(double number) {
  const bool is_ordinary = number == 0 || (std::abs(number) >= 1e-4 && std::abs(number) < 1e16);
  std::array<char, 32> buffer;
  const auto format = is_ordinary ? std::chars_format::fixed : std::chars_format::scientific;
  return {buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number, format).ptr};
}

std::string ToHex(std::string_view bytes) {
  return absl::BytesToHexString({bytes.data(), bytes.size()});
}

std::optional<std::string> FromHex(std::string_view hex) {
  if (hex.size() % 2 != 0 || !std::ranges::all_of(hex, absl::ascii_isxdigit)) return std::nullopt;
  return absl::HexStringToBytes({hex.data(), hex.size()});
}

std::string EscapeHtml(std::string_view text) {
  return absl::StrReplaceAll(
      {text.data(), text.size()},
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

}  // namespace testscope
