#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

#include "base/error.h"
#include "base/json.h"

// Type-erased descriptions of request and response types. codec.h generates them from the C++
// types, and the functions here interpret them, so that this logic is compiled once.
namespace testscope::api {

// Says what is being read or described. A request may leave out any member that is not required,
// whereas a response must have every member that is not optional.
enum class MessageKind : uint8_t { kRequest, kInProcessRequest, kResponse };

// The state of one pass over the types that produces JSON schemas.
struct SchemaContext {
  MessageKind kind = MessageKind::kResponse;
  bool is_parameter = false;  // The value is text in a path or query, and so cannot be null.
  json::object definitions;   // The schemas of named structs, which "$ref" points to.
};

struct FieldInfo;

// In each function, `value` points to an object of the described type, and `name` is the member or
// parameter that an error message names.
struct TypeInfo {
  void (*write_json)(const void* value, std::string& out);
  Status (*read_json)(const json::value& json, std::string_view name, MessageKind kind,
                      void* value);
  json::object (*make_schema)(SchemaContext& context);
  // Reads all occurrences of a parameter, of which there is at least one.
  Status (*read_parameter)(std::span<const std::string_view> texts, std::string_view name,
                           MessageKind kind, void* value);
  std::vector<std::string> (*write_parameter)(const void* value);
  // Null unless the type is an Omittable.
  bool (*is_omitted)(const void* value);
  // Null unless the type is a described struct.
  std::span<const FieldInfo> (*get_fields)();
  bool is_nullable;
};

struct FieldInfo {
  std::string name;
  const TypeInfo* type;
  void* (*get_address)(void* object);
  bool is_required;  // In a request.

  const void* GetValue(const void* object) const { return get_address(const_cast<void*>(object)); }
};

// Returns the JSON key of a C++ member. A trailing underscore, which avoids a keyword, is dropped.
std::string ToFieldName(std::string_view member, bool camel_case);

void WriteObject(std::span<const FieldInfo> fields, const void* object, std::string& out);

// Ignores unknown keys. In a request, null is the same as an absent key.
Status ReadObject(std::span<const FieldInfo> fields, const json::value& json, std::string_view name,
                  MessageKind kind, void* object);

// Adds the struct's schema to `context.definitions` under the name of `type`, and returns a
// reference to it.
json::object MakeObjectSchema(std::span<const FieldInfo> fields, const std::type_info& type,
                              SchemaContext& context);

// Returns a schema that accepts what `schema` accepts, and null.
json::object MakeNullable(json::object schema);

// Reads a JSON number without a fraction that is within [min, max].
Result<int64_t> ReadInteger(const json::value& json, std::string_view name, int64_t min,
                            int64_t max);
json::object MakeIntegerSchema(int64_t min, int64_t max);

}  // namespace testscope::api
