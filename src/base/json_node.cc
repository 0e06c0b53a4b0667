#include "base/json_node.h"

#include <absl/strings/numbers.h>

#include "base/json.h"

namespace testscope {

JsonNode::JsonNode(const json::value* value)
    : value_(value != nullptr && !value->is_null() ? value : nullptr) {}

JsonNode JsonNode::operator[](std::string_view key) const {
  return JsonNode(*this && value_->is_object() ? value_->get_object().if_contains(key) : nullptr);
}

bool JsonNode::is_array() const { return *this && value_->is_array(); }

bool JsonNode::is_true() const { return *this && value_->is_bool() && value_->get_bool(); }

std::string_view JsonNode::text() const {
  return *this && value_->is_string() ? std::string_view(value_->get_string()) : std::string_view();
}

std::optional<double> JsonNode::number() const {
  if (*this && value_->is_number()) return value_->to_number<double>();
  if (text().empty()) return std::nullopt;
  if (double number = 0; absl::SimpleAtod({text().data(), text().size()}, &number)) return number;
  return std::nullopt;
}

std::vector<JsonNode> JsonNode::items() const {
  std::vector<JsonNode> items;
  if (!is_array()) return items;
  items.reserve(value_->get_array().size());
  for (const json::value& item : value_->get_array()) items.emplace_back(&item);
  return items;
}

std::vector<std::string_view> JsonNode::keys() const {
  std::vector<std::string_view> keys;
  if (!*this || !value_->is_object()) return keys;
  for (const auto& member : value_->get_object()) keys.emplace_back(member.key());
  return keys;
}

std::string JsonNode::ToText(std::string_view separator) const {
  if (!*this || value_->is_string()) return std::string(text());
  if (!is_array()) return SerializeJson(*value_);
  std::string joined;
  for (const JsonNode item : items()) {
    joined.append(joined.empty() ? "" : separator).append(item.ToText(separator));
  }
  return joined;
}

}  // namespace testscope
