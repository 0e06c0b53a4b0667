#include "formats/json_reader.h"

#include <string>

#include "base/json.h"
#include "base/limits.h"
#include "base/surrogates.h"
#include "base/text.h"

namespace testscope::formats {

JsonReader::JsonReader() : parser_({}, {.max_depth = limits::kMaxNesting}) {}

void JsonReader::Reset() {
  value_.reset();
  parser_.reset();
  // The resource is recreated because monotonic_resource::release() would keep doubling the size of
  // the next block.
  parser_.reset(&memory_.emplace(first_block_.data(), first_block_.size()));
}

Result<bool> JsonReader::ParseItems(std::string_view text,
                                    const std::function<Status(JsonNode)>& visit) {
  text = Trim(text);
  // The parser also consumes the whitespace around an item.
  for (char delimiter = '['; text.starts_with(delimiter); delimiter = ',') {
    Reset();
    json::error_code error;
    text.remove_prefix(1 + parser_.write_some(text.substr(1), error));
    if (error) return false;
    TRY(visit(JsonNode(&value_.emplace(parser_.release()))));
  }
  return text == "]" && value_;
}

Result<JsonNode> JsonReader::Parse(std::string_view text) {
  Reset();
  json::error_code error;
  parser_.write(text, error);
  if (!error) return JsonNode(&value_.emplace(parser_.release()));
  std::string sanitized(text);
  CleanText(sanitized);
  ReplaceLoneSurrogates(sanitized);
  return JsonNode(&value_.emplace(TRY(ParseJson(sanitized))));
}

}  // namespace testscope::formats
