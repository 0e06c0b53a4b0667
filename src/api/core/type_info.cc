#include "api/core/type_info.h"

#include <absl/strings/ascii.h>
#include <boost/core/demangle.hpp>
#include <re2/re2.h>

#include <ranges>

#include "base/setting.h"
#include "base/text.h"

namespace testscope::api {
namespace {

// Returns "RunSummaryPage" for api::Page<api::RunSummary>.
std::string GetSchemaName(const std::type_info& type, MessageKind kind) {
  static const RE2 kDecoration(R"((\w+|\(anonymous namespace\))::|[>, ])");
  std::string qualified = boost::core::demangle(type.name());
  // A type of a lower layer can be part of both kinds of message, whose required fields differ.
  std::string name = kind != MessageKind::kResponse && !qualified.contains("api::") ? "Input" : "";
  RE2::GlobalReplace(&qualified, kDecoration, "");
  for (const auto part : std::views::split(qualified, '<')) name.insert_range(name.begin(), part);
  return name;
}

bool IsMandatory(const FieldInfo& field, MessageKind kind) {
  return kind == MessageKind::kResponse ? field.type->is_omitted == nullptr : field.is_required;
}

}  // namespace

std::string ToFieldName(std::string_view member, bool camel_case) {
  if (member.ends_with('_')) member.remove_suffix(1);
  std::string name(member);
  for (size_t index = 0; camel_case && (index = name.find('_', index)) != name.npos;) {
    name.replace(index, 2, 1, absl::ascii_toupper(name[index + 1]));
  }
  return name;
}

void WriteObject(std::span<const FieldInfo> fields, const void* object, std::string& out) {
  out += '{';
  bool is_first_member = true;
  for (const FieldInfo& field : fields) {
    const void* value = field.GetValue(object);
    if (field.type->is_omitted != nullptr && field.type->is_omitted(value)) continue;
    if (!std::exchange(is_first_member, false)) out += ',';
    out += '"';
    out += field.name;
    out += '"';
    out += ':';
    field.type->write_json(value, out);
  }
  out += '}';
}

Status ReadObject(std::span<const FieldInfo> fields, const json::value& json, std::string_view name,
                  MessageKind kind, void* object) {
  if (!json.is_object()) return InvalidInput("{} must be a JSON object", name);
  for (const FieldInfo& field : fields) {
    const json::value* member = json.get_object().if_contains(field.name);
    if (member != nullptr && !member->is_null()) {
      TRY(field.type->read_json(*member, field.name, kind, field.get_address(object)));
    } else if (kind == MessageKind::kResponse ? !field.type->is_nullable : field.is_required) {
      return InvalidInput("{} has no member \"{}\"", name, field.name);
    }
  }
  return {};
}

json::object MakeObjectSchema(std::span<const FieldInfo> fields, const std::type_info& type,
                              SchemaContext& context) {
  json::object properties;
  json::array required;
  for (const FieldInfo& field : fields) {
    json::object schema = field.type->make_schema(context);
    const bool is_mandatory = IsMandatory(field, context.kind);
    if (is_mandatory) required.emplace_back(field.name);
    const bool adds_null =
        context.kind != MessageKind::kResponse && !is_mandatory && !field.type->is_nullable;
    properties[field.name] = adds_null ? MakeNullable(std::move(schema)) : std::move(schema);
  }
  json::object schema{{"type", "object"}, {"properties", properties}, {"required", required}};
  // A different schema under the same name would be a defect, which the API's unit test reports.
  std::string name = GetSchemaName(type, context.kind);
  while (context.definitions.emplace(name, schema).first->value() != schema) name += "Conflict";
  return {{"$ref", "#/components/schemas/" + name}};
}

json::object MakeNullable(json::object schema) {
  return {{"anyOf", json::array{std::move(schema), json::object{{"type", "null"}}}}};
}

Result<int64_t> ReadInteger(const json::value& json, std::string_view name, int64_t min,
                            int64_t max) {
  json::error_code error;
  const auto number = json.to_number<int64_t>(error);
  if (!error && number >= min && number <= max) return number;
  // The JSON text of any other value is invalid as a parameter too, which gives the same message.
  return std::unexpected(ParseBoundedInteger(name, SerializeJson(json), min, max).error());
}

json::object MakeIntegerSchema(int64_t min, int64_t max) {
  json::object schema{{"type", "integer"}, {"format", "int64"}};
  if (min != INT64_MIN) schema["minimum"] = min;
  if (max != INT64_MAX) schema["maximum"] = max;
  return schema;
}

}  // namespace testscope::api
