#pragma once

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>

#include <array>
#include <functional>
#include <optional>
#include <string_view>

#include "base/error.h"
#include "base/json_node.h"

namespace testscope::formats {

// A reusable JSON parser. It accepts invalid input that test output often causes: bytes that are
// not UTF-8, control characters and unpaired surrogates.
class JsonReader {
 public:
  JsonReader();

  // Parses `text`. The returned node is valid until the next call.
  Result<JsonNode> Parse(std::string_view text);

  // Parses the array in `text` one item at a time, to limit memory use, and calls `visit` for each.
  // Returns false if `text` is not a strictly valid array; some items may already have been
  // visited.
  Result<bool> ParseItems(std::string_view text, const std::function<Status(JsonNode)>& visit);

 private:
  void Reset();

  std::array<unsigned char, 4096> first_block_;
  std::optional<boost::json::monotonic_resource> memory_;
  boost::json::parser parser_;
  std::optional<boost::json::value> value_;
};

}  // namespace testscope::formats
