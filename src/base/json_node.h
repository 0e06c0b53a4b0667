#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace boost::json {
class value;
}

namespace testscope {

// A non-owning view of a JSON value with safe lookups: a value that is missing, null or of another
// type is returned as empty.
class JsonNode {
 public:
  JsonNode() = default;
  explicit JsonNode(const boost::json::value* value);

  explicit operator bool() const { return value_ != nullptr; }
  JsonNode operator[](std::string_view key) const;

  bool is_array() const;
  bool is_true() const;
  std::string_view text() const;
  std::optional<double> number() const;  // Also parses a numeric string.
  std::vector<JsonNode> items() const;
  std::vector<std::string_view> keys() const;

  // Returns a string unchanged, the items of an array joined by `separator`, and any other value as
  // JSON.
  std::string ToText(std::string_view separator = "\n") const;

 private:
  const boost::json::value* value_ = nullptr;
};

}  // namespace testscope
