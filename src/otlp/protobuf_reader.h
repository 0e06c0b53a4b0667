#pragma once

#include <protozero/pbf_reader.hpp>

#include <bit>

#include "otlp/wire_reader.h"

namespace testscope::otlp {

// Reads OTLP protobuf. Its methods throw protozero::exception if the input is malformed.
class ProtobufReader : public WireReader {
 public:
  explicit ProtobufReader(std::string_view body) : bytes_(body) {}

  [[gnu::always_inline]] uint32_t ReadFields(const auto&... fields) {
    const std::string_view bytes = GetDelimitedBytes();
    uint32_t last_field_number = 0;
    for (protozero::pbf_reader message(bytes.data(), bytes.size()); message.next();) {
      const uint32_t tag = message.tag();
      LoadCurrentField(message);
      if (((fields.number == tag &&
            (SetCurrentField(fields.name), ReadInto(fields.target), true)) ||
           ...)) {
        last_field_number = tag;
      }
    }
    return last_field_number;
  }

  void ReadInto(std::string_view* text) { *text = GetDelimitedBytes(); }
  void ReadInto(Bytes* bytes) { bytes->bytes = GetDelimitedBytes(); }
  void ReadInto(bool* bool_value) { *bool_value = GetNumber() != 0; }
  void ReadInto(int64_t* number) { *number = static_cast<int64_t>(GetNumber()); }
  void ReadInto(uint64_t* number) { *number = GetNumber(); }
  void ReadInto(double* double_value) {
    if (wire_type_ != Type::fixed64) RecordFieldError("must be a double");
    *double_value = std::bit_cast<double>(number_);
  }
  void ReadInto(std::optional<double>* double_value) { ReadInto(&double_value->emplace()); }
  void ReadInto(TraceId* id) { SetId(GetDelimitedBytes(), *id); }
  void ReadInto(SpanIdTarget target) { SetId(GetDelimitedBytes(), *target.id); }
  template <class Reader>
  void ReadInto(const Message<Reader>& message) {
    message.read();
  }
  template <class Reader>
  void ReadInto(const Repeated<Reader>& repeated) {
    repeated.read();
  }
  template <class Reader>
  void ReadInto(const RepeatedFixed64<Reader>& repeated) {
    if (wire_type_ != Type::length_delimited) return repeated.read();
    if (bytes_.size() % sizeof number_ != 0)
      return RecordFieldError("must have a length that is a multiple of 8 bytes");
    const protozero::const_fixed_iterator<uint64_t> end(bytes_.data() + bytes_.size());
    wire_type_ = Type::fixed64;
    for (protozero::const_fixed_iterator<uint64_t> item(bytes_.data()); item != end; ++item) {
      number_ = *item;
      repeated.read();
    }
  }

 private:
  using Type = protozero::pbf_wire_type;

  [[gnu::always_inline]] void LoadCurrentField(protozero::pbf_reader& message) {
    wire_type_ = message.wire_type();
    if (wire_type_ == Type::length_delimited) {
      const protozero::data_view view = message.get_view();
      bytes_ = {view.data(), view.size()};
    } else if (wire_type_ == Type::varint) {
      number_ = message.get_uint64();
    } else {
      number_ = wire_type_ == Type::fixed64 ? message.get_fixed64() : message.get_fixed32();
    }
  }

  std::string_view GetDelimitedBytes() {
    if (wire_type_ == Type::length_delimited) return bytes_;
    RecordFieldError("must be length-delimited");
    return "";
  }

  uint64_t GetNumber() {
    if (wire_type_ == Type::length_delimited) RecordFieldError("must be a number");
    return number_;
  }

  // These members store the value of the current field.
  Type wire_type_ = Type::length_delimited;
  std::string_view bytes_;
  uint64_t number_ = 0;
};

}  // namespace testscope::otlp
