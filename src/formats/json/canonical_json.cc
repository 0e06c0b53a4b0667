#include "formats/json/canonical_json.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace testscope::formats {
namespace {

std::string FormatJavaScriptNumber(double number) {
  if (number == 0) return "0";
  const bool use_fixed_notation = std::abs(number) >= 1e-6 && std::abs(number) < 1e21;
  std::array<char, 40> digits{};
  std::to_chars(digits.begin(), digits.end() - 1, number,
                use_fixed_notation ? std::chars_format::fixed : std::chars_format::scientific);
  std::string text = digits.data();
  if (const size_t exponent_offset = text.find("e-0"); exponent_offset != text.npos)
    text.erase(exponent_offset + 2, 1);
  return text;
}

// Compares by UTF-16 code units as JavaScript does, so U+E000 to U+FFFF sort after the
// supplementary planes.
bool IsLessInUtf16(std::string_view a, std::string_view b) {
  const auto rank = [](unsigned char byte) {
    return byte == 0xEE || byte == 0xEF ? byte + 16 : byte;
  };
  return std::ranges::lexicographical_compare(a, b, {}, rank, rank);
}

}  // namespace

void AppendCanonicalJson(simdjson::dom::element value, std::string& text) {
  const auto append_separator = [&](char opening_bracket) {
    if (text.back() != opening_bracket) text += ',';
  };
  if (simdjson::dom::object object; value.get(object) == simdjson::SUCCESS) {
    std::vector<simdjson::dom::key_value_pair> members;
    for (const auto member : object) members.push_back(member);
    std::ranges::stable_sort(members, IsLessInUtf16, &simdjson::dom::key_value_pair::key);
    text += '{';
    for (const auto& [key, member] : members) {
      append_separator('{');
      text += SerializeJson(json::value(key)) + ':';
      AppendCanonicalJson(member, text);
    }
    text += '}';
  } else if (simdjson::dom::array array; value.get(array) == simdjson::SUCCESS) {
    text += '[';
    for (const simdjson::dom::element item : array) {
      append_separator('[');
      AppendCanonicalJson(item, text);
    }
    text += ']';
  } else if (value.is_string()) {
    text += SerializeJson(json::value(value.get_string().value_unsafe()));
  } else if (value.type() == simdjson::dom::element_type::DOUBLE) {
    text += FormatJavaScriptNumber(value.get_double().value_unsafe());
  } else {
    text += simdjson::minify(value);
  }
}

}  // namespace testscope::formats
