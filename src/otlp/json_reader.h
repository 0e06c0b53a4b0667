#pragma once

#include <simdjson.h>

#include <cstdint>
#include <cstring>
#include <vector>

#include "otlp/arena.h"
#include "otlp/wire_reader.h"

namespace testscope::otlp {

// Reads OTLP/JSON. Its methods throw DecodeError if the JSON is malformed.
class JsonReader : public WireReader {
 public:
  // Positions the reader at the start of the body of `arena`. A blank body is treated as an empty
  // object.
  explicit JsonReader(Arena& arena);

  [[gnu::always_inline]] uint32_t ReadFields(const auto&... fields) {
    simdjson::ondemand::object object;
    if (!ExpectType(Type::object, "must be an object")) return 0;
    ThrowIfError(value_->get_object().get(object));
    uint32_t last_field_number = 0;
    for (auto entry : object) {
      ThrowIfError(entry.error());
      simdjson::ondemand::field& member = entry.value_unsafe();
      const char* key = member.key().raw();
      value_ = &member.value();
      if (GetCurrentType() != Type::null)
        (void)(ReadIfKeyMatches(key, fields, last_field_number) || ...);
    }
    return last_field_number;
  }

  void ReadInto(std::string_view* text) { *text = ReadString(); }
  void ReadInto(Bytes* bytes);
  void ReadInto(bool* bool_value);
  void ReadInto(int64_t* number);
  void ReadInto(uint64_t* number);
  void ReadInto(double* double_value);
  void ReadInto(std::optional<double>* double_value) { ReadInto(&double_value->emplace()); }
  void ReadInto(TraceId* id);
  void ReadInto(SpanIdTarget target);
  template <class Reader>
  void ReadInto(const Message<Reader>& message) {
    message.read();
  }
  template <class Reader>
  void ReadInto(const Repeated<Reader>& repeated) {
    if (!ExpectType(Type::array, "must be an array")) return;
    simdjson::ondemand::array array;
    ThrowIfError(value_->get_array().get(array));
    for (auto element : array) {
      ThrowIfError(element.error());
      value_ = &element.value_unsafe();
      repeated.read();
    }
  }
  template <class Reader>
  void ReadInto(const RepeatedFixed64<Reader>& repeated) {
    ReadInto(Repeated{repeated.read});
  }

  void CheckEndOfInput();

 private:
  using Type = simdjson::ondemand::json_type;

  // Comparing past the end of a short `key` is safe because the body is padded.
  [[gnu::always_inline]] bool ReadIfKeyMatches(const char* key, const auto& field,
                                               uint32_t& last_field_number) {
    const std::string_view name = field.name;
    if (key[name.size()] != '"' || std::memcmp(key, name.data(), name.size()) != 0) return false;
    SetCurrentField(name);
    ReadInto(field.target);
    last_field_number = field.number;
    return true;
  }

  [[noreturn]] void ThrowSyntaxError(std::string_view cause);

  [[gnu::always_inline]] void ThrowIfError(simdjson::error_code error) {
    if (error != simdjson::SUCCESS) [[unlikely]]
      ThrowSyntaxError(simdjson::error_message(error));
  }

  [[gnu::always_inline]] Type GetCurrentType() {
    Type type = Type::null;
    ThrowIfError(value_->type().get(type));
    return type;
  }

  [[gnu::always_inline]] bool ExpectType(Type type, std::string_view requirement) {
    if (GetCurrentType() == type) return true;
    RecordFieldError(requirement);
    return false;
  }

  // Returns the source text of the current scalar, including any quotes.
  [[gnu::always_inline]] std::string_view GetRawToken() {
    std::string_view token = value_->raw_json_token();
    while (static_cast<unsigned char>(token.back()) <= ' ' && token.size() > 1) [[unlikely]] {
      token.remove_suffix(1);
    }
    return token;
  }

  [[gnu::always_inline]] std::string_view ReadString() {
    if (!ExpectType(Type::string, "must be a string")) return {};
    const std::string_view token = GetRawToken();
    if (token.end() > next_backslash_) return UnescapeString(token);
    return {token.data() + 1, token.size() - 2};
  }

  std::string_view UnescapeString(std::string_view token);
  // Returns the text of a number, which may be encoded as a JSON number or as a string.
  std::string_view ReadNumberText();
  template <class T>
  T ReadInteger();
  template <class Id>
  void ReadHexId(Id& id);

  Arena& arena_;
  const char* next_backslash_;  // No backslash lies between the read position and this one.
  std::vector<uint8_t> unescape_buffer_;
  simdjson::ondemand::parser parser_;
  simdjson::ondemand::document document_;
  simdjson::ondemand::value root_;
  simdjson::ondemand::value* value_ = &root_;  // The current value; valid until it is read.
};

}  // namespace testscope::otlp
