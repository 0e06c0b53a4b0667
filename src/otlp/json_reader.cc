#include "otlp/json_reader.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/surrogates.h"

namespace testscope::otlp {
namespace {

constexpr std::string_view kJsonWhitespace = " \t\r\n";

constexpr std::array<int8_t, 256> kHexValues = [] {
  std::array<int8_t, 256> values{};
  values.fill(-1);
  for (int8_t value = 0; value < 16; ++value) {
    values["0123456789abcdef"[value]] = values["0123456789ABCDEF"[value]] = value;
  }
  return values;
}();

template <class T>
bool ParseExactNumber(std::string_view text, T& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

}  // namespace

JsonReader::JsonReader(Arena& arena) : arena_(arena) {
  std::string& body = arena.body();
  if (body.starts_with("\xEF\xBB\xBF")) body.replace(0, 3, "   ");
  if (body.find_first_not_of(kJsonWhitespace) == body.npos) body = "{}";
  if (body[body.find_first_not_of(kJsonWhitespace)] != '{') {
    throw DecodeError{InvalidInput("the body is not a JSON object").error()};
  }
  const size_t size = body.size();
  body.append(simdjson::SIMDJSON_PADDING, ' ');

  if (const auto error = parser_.iterate(body.data(), size, body.size()).get(document_)) {
    if (error == simdjson::MEMALLOC) throw std::bad_alloc();
    throw DecodeError{
        InvalidInput("the body is not valid JSON: {}", simdjson::error_message(error)).error()};
  }
  if (body[body.find_last_not_of(kJsonWhitespace)] != '}') {
    throw DecodeError{
        InvalidInput("the body is not valid JSON: it ends before its last }}").error()};
  }
  next_backslash_ = body.data();
  ThrowIfError(document_.get_value().get(root_));
}

void JsonReader::CheckEndOfInput() {
  if (document_.current_location().error() == simdjson::SUCCESS)
    ThrowSyntaxError("unexpected data after the top-level value");
}

void JsonReader::ThrowSyntaxError(std::string_view cause) {
  const char* position = arena_.body().data() + arena_.body().size();
  if (auto location = document_.current_location(); location.error() == simdjson::SUCCESS) {
    position = location.value_unsafe();
  }
  throw DecodeError{InvalidInput("the body is not valid JSON near byte {}: {}",
                                 position - arena_.body().data(), cause)
                        .error()};
}

std::string_view JsonReader::UnescapeString(std::string_view token) {
  std::string& body = arena_.body();
  const size_t start = token.data() - body.data();
  const bool has_escapes = token.contains('\\');
  next_backslash_ = body.data() + std::min(body.find('\\', start + token.size()), body.size());
  if (!has_escapes) return token.substr(1, token.size() - 2);
  ReplaceLoneSurrogates({&body[start], token.size()});
  // The text is shorter than its escaped form, so it replaces that in the body.
  unescape_buffer_.resize(
      std::max(unescape_buffer_.size(), token.size() + simdjson::SIMDJSON_PADDING));
  uint8_t* output = unescape_buffer_.data();
  simdjson::ondemand::raw_json_string escaped_text;
  ThrowIfError(value_->get_raw_json_string().get(escaped_text));
  std::string_view text;
  ThrowIfError(parser_.unescape(escaped_text, output).get(text));
  return {&body[start + 1], text.copy(&body[start + 1], text.size())};
}

std::string_view JsonReader::ReadNumberText() {
  return GetCurrentType() == Type::string ? ReadString() : GetRawToken();
}

template <class T>
T JsonReader::ReadInteger() {
  const std::string_view digits = ReadNumberText();
  if (T number = 0; ParseExactNumber(digits, number)) return number;
  if (double double_value = 0; ParseExactNumber(digits, double_value) &&
                               double_value == std::trunc(double_value) &&
                               double_value >= static_cast<double>(std::numeric_limits<T>::min()) &&
                               double_value < static_cast<double>(std::numeric_limits<T>::max())) {
    return static_cast<T>(double_value);
  }
  RecordFieldError("must be a 64-bit integer");
  return 0;
}

template <class Id>
void JsonReader::ReadHexId(Id& id) {
  const std::string_view hex = ReadString();
  std::array<char, sizeof(Id)> bytes{};
  int byte = hex.size() == 2 * bytes.size() ? 0 : -1;
  for (size_t i = 0; i < bytes.size() && byte >= 0; ++i) {
    byte = kHexValues[static_cast<uint8_t>(hex[2 * i])] << 4 |
           kHexValues[static_cast<uint8_t>(hex[2 * i + 1])];
    bytes[i] = static_cast<char>(byte);
  }
  if (byte >= 0) return SetId({bytes.data(), bytes.size()}, id);
  if (hex.empty()) return;
  RecordFieldError(bytes.size() == sizeof(SpanId) ? "must be 16 hex digits"
                                                  : "must be 32 hex digits");
}

void JsonReader::ReadInto(Bytes* bytes) {
  const std::string_view text = ReadString();
  const absl::string_view encoded(text.data(), text.size());
  std::string decoded;
  if (!absl::Base64Unescape(encoded, &decoded) && !absl::WebSafeBase64Unescape(encoded, &decoded)) {
    RecordFieldError("must be base64");
  }
  bytes->bytes = arena_.Copy(decoded);
}

void JsonReader::ReadInto(bool* bool_value) {
  if (ExpectType(Type::boolean, "must be true or false"))
    ThrowIfError(value_->get_bool().get(*bool_value));
}

void JsonReader::ReadInto(int64_t* number) { *number = ReadInteger<int64_t>(); }
void JsonReader::ReadInto(uint64_t* number) { *number = ReadInteger<uint64_t>(); }

void JsonReader::ReadInto(double* double_value) {
  if (!ParseExactNumber(ReadNumberText(), *double_value)) RecordFieldError("must be a number");
}

void JsonReader::ReadInto(TraceId* id) { ReadHexId(*id); }
void JsonReader::ReadInto(SpanIdTarget target) { ReadHexId(*target.id); }

}  // namespace testscope::otlp
