#include "otlp/common.h"

#include <absl/strings/escaping.h>

#include <cmath>

#include "base/format.h"
#include "base/json.h"

namespace testscope::otlp {
namespace {

template <class... Visitors>
struct Overloaded : Visitors... {
  using Visitors::operator()...;
};
template <class... Visitors>
Overloaded(Visitors...) -> Overloaded<Visitors...>;

json::value ValueToJson(const Value& value) {
  return std::visit(
      Overloaded{
          [](std::monostate) { return json::value(); },
          [](double number) {
            return std::isfinite(number) ? json::value(number) : json::value(Format("{}", number));
          },
          [](Bytes bytes) {
            return json::value(absl::Base64Escape({bytes.bytes.data(), bytes.bytes.size()}));
          },
          [](Array array) { return json::value(ToJsonArray(array, ValueToJson)); },
          [](Attributes pairs) {
            json::object object;
            for (const KeyValue& pair : pairs) object[pair.key] = ValueToJson(pair.value);
            return json::value(std::move(object));
          },
          [](auto scalar) { return json::value(scalar); },
      },
      value.data);
}

}  // namespace

const Value* FindAttributeValue(Attributes attributes, std::string_view key) {
  for (size_t i = attributes.size(); i-- > 0;) {
    if (attributes[i].key == key) return &attributes[i].value;
  }
  return nullptr;
}

std::string ToText(const Value& value) {
  if (const auto* text = value.GetIf<std::string_view>()) return std::string(*text);
  if (const auto* integer = value.GetIf<int64_t>()) return std::to_string(*integer);
  const json::value json_value = ValueToJson(value);
  if (json_value.is_null()) return {};
  return json_value.is_string() ? std::string(json_value.get_string()) : SerializeJson(json_value);
}

}  // namespace testscope::otlp
