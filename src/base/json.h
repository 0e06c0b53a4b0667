#pragma once

#include <boost/json/value.hpp>
#include <boost/json/value_ref.hpp>

#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"

namespace testscope {

namespace json = boost::json;

// Parses `text`, skipping a byte order mark. Error messages include the line and column.
Result<json::value> ParseJson(std::string_view text);

// Serializes `value` as compact JSON with plain decimals (28.6, where Boost writes 2.86E1).
std::string SerializeJson(const json::value& value);
// Appends `text` to `out` as a quoted and escaped JSON string.
void AppendJsonString(std::string_view text, std::string& out);

template <class T>
json::value ToJsonOrNull(const std::optional<T>& value) {
  return value ? json::value(*value) : json::value();
}

inline json::value ToJsonStringOrNull(std::string_view text) {
  return text.empty() ? json::value() : json::value(text);
}

// Returns an array that contains `convert(item)` for each element of `items`.
template <class Range, class Convert>
json::array ToJsonArray(const Range& items, Convert convert) {
  json::array array;
  for (const auto& item : items) array.emplace_back(convert(item));
  return array;
}

template <class Range>
json::array ToJsonArray(const Range& items) {
  return json::array(items.begin(), items.end());
}

}  // namespace testscope
