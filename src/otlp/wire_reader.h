#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "otlp/common.h"

// Each OTLP message is described once, as a list of Field objects that serves both JSON and
// protobuf.
namespace testscope::otlp {

// Each `read` callback is called with the reader positioned at one value, which it consumes with
// ReadFields or ReadInto.
template <class Reader>
struct Message {
  Reader read;
};
template <class Reader>
Message(Reader) -> Message<Reader>;

template <class Reader>
struct Repeated {
  Reader read;
};
template <class Reader>
Repeated(Reader) -> Repeated<Reader>;

template <class Reader>
struct RepeatedFixed64 {
  Reader read;
};
template <class Reader>
RepeatedFixed64(Reader) -> RepeatedFixed64<Reader>;

struct SpanIdTarget {
  SpanId* id;
};

// `target` is one of the wrapper types above, or a pointer to the destination of a scalar.
template <class Target>
struct Field {
  uint32_t number;
  std::string_view name;  // The JSON field name.
  Target target;
};
template <class Target>
Field(uint32_t, std::string_view, Target) -> Field<Target>;

// This exception is thrown if the entire body is unusable. It is always caught within the otlp
// layer.
struct DecodeError {
  Error error;
};

// Describes a well-formed value that is invalid for its field.
struct FieldValidationError {
  std::string_view field;
  std::string_view requirement;
};

// The base class of JsonReader and ProtobufReader. Each of them also provides two methods.
//
// `uint32_t ReadFields(fields...)` reads the current message and skips unknown fields. It returns
// the number of the last recognized field, or 0.
//
// `void ReadInto(target)` reads the current value into `target`.
class WireReader {
 public:
  // Records that the current field violates `requirement`. Reading continues, and only the first
  // error is stored.
  void RecordFieldError(std::string_view requirement) {
    if (!field_error_) field_error_ = FieldValidationError{current_field_, requirement};
  }
  std::optional<FieldValidationError> TakeFieldError() {
    return std::exchange(field_error_, std::nullopt);
  }

 protected:
  void SetCurrentField(std::string_view field) { current_field_ = field; }
  // Sets `id` from raw `bytes`. Empty `bytes` leave `id` unset.
  void SetId(std::string_view bytes, TraceId& id);
  void SetId(std::string_view bytes, SpanId& id);

 private:
  std::string_view current_field_;
  std::optional<FieldValidationError> field_error_;
};

}  // namespace testscope::otlp
