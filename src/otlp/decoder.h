#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/limits.h"
#include "otlp/common.h"
#include "otlp/json_reader.h"
#include "otlp/protobuf_reader.h"

namespace testscope::otlp {

// Contains the JSON field names of the three nesting levels in one signal's request.
struct Envelope {
  std::string_view resources;  // For example, "resourceSpans".
  std::string_view scopes;     // For example, "scopeSpans".
  std::string_view items;      // For example, "spans".
};

// Decodes the OTLP messages that are common to traces, logs and metrics.
class Decoder {
 public:
  using ItemReader = std::function<void(Decoder&)>;

  // Decodes `body` into `batch`, calling `read_item` with the reader positioned at each span, log
  // record or metric.
  static Status DecodeRequest(std::string body, Encoding encoding, const Envelope& envelope,
                              Batch& batch, const ItemReader& read_item);

  // Accumulates a list on top of `stack`. Nested lists may use the same stack in the meantime.
  template <class T>
  class ListBuilder {
   public:
    ListBuilder(Decoder& decoder, std::vector<T>& stack)
        : decoder_(decoder), stack_(stack), start_(stack.size()) {}

    void Add(const T& item) {
      decoder_.TrackAllocation(sizeof item);
      stack_.push_back(item);
    }
    List<T> Build() {
      const List<T> list = decoder_.batch_.arena->Copy(std::span<const T>(stack_).subspan(start_));
      stack_.resize(start_);
      return list;
    }

   private:
    Decoder& decoder_;
    std::vector<T>& stack_;
    size_t start_;
  };

  // Builds the list for a repeated KeyValue field.
  class AttributeListBuilder : public ListBuilder<KeyValue> {
   public:
    explicit AttributeListBuilder(Decoder& decoder)
        : ListBuilder(decoder, decoder.attribute_stack_), attribute_decoder_(decoder) {}
    void ReadAttribute() { Add(attribute_decoder_.ReadKeyValue()); }

   private:
    Decoder& attribute_decoder_;
  };

  // WireReader documents ReadFields and ReadInto. Inlining compiles `fields` to comparisons with
  // constants.
  [[gnu::always_inline]] uint32_t ReadFields(const auto&... fields) {
    return json_reader_ ? json_reader_->ReadFields(fields...)
                        : protobuf_reader_.ReadFields(fields...);
  }
  void ReadInto(auto* scalar) {
    json_reader_ ? json_reader_->ReadInto(scalar) : protobuf_reader_.ReadInto(scalar);
  }

  Value ReadValue();

  // Sets the resource and scope of `item` and appends it to `items`. If a field was invalid or
  // `validation_error` is not empty, it counts the item as rejected instead.
  template <class Item>
  void FinishItem(Item item, std::vector<Item>& items, std::string_view name,
                  std::string_view validation_error = {}) {
    if (!ValidateItem(name, validation_error)) return;
    TrackAllocation(sizeof item);
    item.resource = batch_.resources.size();
    item.scope = batch_.scopes.size();
    items.push_back(item);
  }

 private:
  Decoder(Encoding encoding, const Envelope& envelope, Batch& batch, const ItemReader& read_item);

  WireReader& reader() {
    return json_reader_ ? static_cast<WireReader&>(*json_reader_) : protobuf_reader_;
  }
  void ReadRequest();
  void ReadResourceGroup();
  void ReadScopeGroup();
  KeyValue ReadKeyValue();
  Array ReadArray();
  Attributes ReadAttributesOnly(std::string_view field_name);
  bool ValidateItem(std::string_view name, std::string_view validation_error);
  // Throws DecodeError if a field outside of any item was invalid, which fails the entire request.
  void CheckEnvelope();
  // Enforces a limit on decoded memory. The body size limit is insufficient, because 2 input bytes
  // can decode to 100.
  void TrackAllocation(size_t bytes) {
    decoded_bytes_ += bytes;
    if (decoded_bytes_ > 2 * limits::kMaxRequestBytes) ThrowTooLarge();
  }
  [[noreturn]] void ThrowTooLarge() const;

  std::optional<JsonReader> json_reader_;
  ProtobufReader protobuf_reader_;  // Used only if `json_reader_` is empty.
  const Envelope& envelope_;
  Batch& batch_;
  const ItemReader& read_item_;
  std::vector<KeyValue> attribute_stack_;
  std::vector<Value> value_stack_;
  size_t depth_ = 0;
  size_t decoded_bytes_ = 0;
  size_t first_scope_index_ = 0;  // Index of the current resource's first scope.
  size_t items_in_scope_ = 0;     // The number of items read in the current scope.
};

// Converts `number` to an enumerator. Values above `max_value`, which a later OTLP version may add,
// and negative values map to the first enumerator.
template <class Enum>
Enum ToEnum(int64_t number, Enum max_value) {
  return number >= 0 && number <= static_cast<int64_t>(max_value) ? static_cast<Enum>(number)
                                                                  : Enum{};
}

}  // namespace testscope::otlp
