#include "base/json.h"

#include <boost/json/parser.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/serializer.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/limits.h"
#include "base/text.h"

namespace testscope {
namespace {

class JsonPrinter {
 public:
  std::string Print(const json::value& value) && {
    Append(value);
    return std::move(text_);
  }

 private:
  void Append(const json::value& value) {
    if (const auto* object = value.if_object()) {
      AppendContainer('{', *object, '}');
    } else if (const auto* array = value.if_array()) {
      AppendContainer('[', *array, ']');
    } else if (const auto* text = value.if_string()) {
      AppendJsonString(*text, text_);
    } else if (const auto* number = value.if_double()) {
      text_ += std::isfinite(*number) ? FormatShortest(*number) : "null";
    } else {
      std::array<char, 24> scalar;
      serializer_.reset(&value);
      text_ += serializer_.read(scalar.data(), scalar.size());
    }
  }

  void Append(const json::key_value_pair& member) {
    AppendJsonString(member.key(), text_);
    text_ += ':';
    Append(member.value());
  }

  template <class Items>
  void AppendContainer(char open, const Items& items, char close) {
    text_ += open;
    for (const auto& item : items) {
      if (&item != items.begin()) text_ += ',';
      Append(item);
    }
    text_ += close;
  }

  json::serializer serializer_;
  std::string text_;
};

}  // namespace

Result<json::value> ParseJson(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  json::parse_options options;
  options.max_depth = limits::kMaxNesting;
  json::parser parser({}, options);
  json::error_code error;
  const std::string_view parsed_prefix = text.substr(0, parser.write(text, error));
  if (!error) return parser.release();
  return InvalidInput("bad JSON at line {}, column {}: {}",
                      std::ranges::count(parsed_prefix, '\n') + 1,
                      parsed_prefix.size() - parsed_prefix.rfind('\n'), error.message());
}

void AppendJsonString(std::string_view text, std::string& out) {
  // Most strings need no escaping, and for those, constructing a serializer would dominate the
  // cost.
  unsigned char needs_escaping = 0;
  for (const unsigned char byte : text) {
    needs_escaping |= static_cast<int>(byte < ' ') | static_cast<int>(byte == '"') |
                      static_cast<int>(byte == '\\');
  }
  if (needs_escaping != 0) {
    out += json::serialize(json::string_view(text));
  } else {
    out += '"';
    out += text;
    out += '"';
  }
}

std::string SerializeJson(const json::value& value) { return JsonPrinter().Print(value); }

}  // namespace testscope
