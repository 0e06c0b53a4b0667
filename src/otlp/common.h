#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// This file defines the decoded OTLP types. Every view and span points into its Batch, and is valid
// as long as that Batch or a copy of it exists. Strings from protobuf are not validated as UTF-8.
namespace testscope::otlp {

enum class Encoding : uint8_t { kJson, kProtobuf };

// An all-zero value means that there is no trace id.
struct TraceId {
  std::array<char, 16> bytes{};

  std::string_view view() const { return {bytes.data(), bytes.size()}; }
  bool operator==(const TraceId&) const = default;
  template <class H>
  friend H AbslHashValue(H hash, const TraceId& id) {
    return H::combine_contiguous(std::move(hash), id.bytes.data(), id.bytes.size());
  }
};
// Stores the eight id bytes as a big-endian number, so that "{:016x}" prints the id. 0 means no id.
using SpanId = uint64_t;

struct Value;
struct KeyValue;

// A read-only array view that, unlike std::span, can be declared with an incomplete element type.
template <class T>
struct List {
  const T* items = nullptr;
  size_t count = 0;

  const T* begin() const { return items; }
  const T* end() const { return items + count; }
  size_t size() const { return count; }
  bool empty() const { return count == 0; }
  const T& operator[](size_t index) const { return items[index]; }
};
using Array = List<Value>;
using Attributes = List<KeyValue>;

struct Bytes {
  std::string_view bytes;
};

// Represents an OTLP ReadValue.
struct Value {
  std::variant<std::monostate, std::string_view, bool, int64_t, double, Bytes, Array, Attributes>
      data;

  // Returns a pointer to the value, or null if its type is not T.
  template <class T>
  const T* GetIf() const {
    return std::get_if<T>(&data);
  }
};

struct KeyValue {
  std::string_view key;
  Value value;
};

// Returns the last value of `key` in `attributes`, or null if there is none.
const Value* FindAttributeValue(Attributes attributes, std::string_view key);

// Converts `value` to text. Strings are unchanged, bytes become base64, the empty value becomes "",
// and numbers, booleans, arrays and maps become JSON.
std::string ToText(const Value& value);

struct Resource {
  Attributes attributes;
  std::string_view schema_url;
};

struct Scope {
  std::string_view name;
  std::string_view version;
  Attributes attributes;
  std::string_view schema_url;
};

// Describes the items that were rejected from an otherwise accepted request.
struct RejectedItems {
  int64_t count = 0;
  std::string message;  // The reason for the first rejection.
};

class Arena;

// Contains the data common to traces, logs and metrics. Items refer to their resource and scope by
// index.
struct Batch {
  std::vector<Resource> resources;
  std::vector<Scope> scopes;
  RejectedItems rejected;
  std::shared_ptr<Arena> arena;
};

}  // namespace testscope::otlp
