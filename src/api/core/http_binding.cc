#include "api/core/http_binding.h"

#include <absl/strings/match.h>

#include <functional>
#include <ranges>

#include "base/text.h"
#include "net/http/url.h"

namespace testscope::api {
namespace {

constexpr size_t kMaxJsonBodyBytes = 4 << 20;

// A parameter of a request, possibly within a nested struct.
struct Parameter {
  const FieldInfo* field;
  std::function<void*(const void* request)> get_address;
};

std::vector<Parameter> ListParameters(std::span<const FieldInfo> fields) {
  std::vector<Parameter> parameters;
  for (const FieldInfo& field : fields) {
    if (field.name == "body") continue;
    const auto get_address = [&field](const void* request) {
      return const_cast<void*>(field.GetValue(request));
    };
    if (field.type->get_fields == nullptr) {
      parameters.push_back({&field, get_address});
      continue;
    }
    for (const Parameter& nested : ListParameters(field.type->get_fields())) {
      parameters.push_back({nested.field, [=](const void* request) {
                              return nested.get_address(get_address(request));
                            }});
    }
  }
  return parameters;
}

std::string MakePlaceholder(const FieldInfo& field) { return '{' + field.name + '}'; }

}  // namespace

Status ReadParameters(std::span<const FieldInfo> fields, const net::Fields& path_parameters,
                      const net::Fields& query, MessageKind kind, void* request) {
  for (const auto& [field, get_address] : ListParameters(fields)) {
    if (const auto text = net::FindField(path_parameters, field->name)) {
      const Status status =
          field->type->read_parameter({&*text, 1}, field->name, kind, get_address(request));
      if (!status) return Fail(ErrorKind::kNotFound, "{}", status.error().message);
      continue;
    }
    std::vector<std::string_view> texts;
    for (const auto& [name, value] : query) {
      if (absl::EqualsIgnoreCase(name, field->name)) texts.emplace_back(value);
    }
    if (field->is_required && (texts.empty() || texts.front().empty())) {
      return InvalidInput("the parameter {} is missing", field->name);
    }
    if (!texts.empty())
      TRY(field->type->read_parameter(texts, field->name, kind, get_address(request)));
  }
  return {};
}

net::Request WriteParameters(const Endpoint& endpoint, std::span<const FieldInfo> fields,
                             const void* request, const void* defaults) {
  net::Request http{.method = std::string(endpoint.method), .path = std::string(endpoint.path)};
  for (const auto& [field, get_address] : ListParameters(fields)) {
    std::vector<std::string> texts = field->type->write_parameter(get_address(request));
    const std::string placeholder = MakePlaceholder(*field);
    if (const size_t index = http.path.find(placeholder); index != std::string::npos) {
      http.path.replace(index, placeholder.size(), net::PercentEncode(texts.front()));
    } else if (field->is_required || texts != field->type->write_parameter(get_address(defaults))) {
      for (std::string& text : texts) http.query.push_back({field->name, std::move(text)});
    }
  }
  return http;
}

json::array DescribeParameters(const Endpoint& endpoint, std::span<const FieldInfo> fields,
                               SchemaContext& context) {
  json::array parameters;
  context.is_parameter = true;
  for (const auto& [field, get_address] : ListParameters(fields)) {
    const bool in_path = endpoint.path.contains(MakePlaceholder(*field));
    json::object schema = field->type->make_schema(context);
    // ReadParameters treats an empty value as absent, which the schema must reflect.
    const bool is_text = schema["type"] == "string" && !schema.contains("enum");
    if (is_text && field->is_required) schema["minLength"] = 1;
    const bool needs_empty_value =
        !is_text && schema["type"] != "array" && !in_path && !field->is_required;
    json::object parameter{{"name", field->name},
                           {"in", in_path ? "path" : "query"},
                           {"required", in_path || field->is_required},
                           {"schema", std::move(schema)}};
    if (needs_empty_value) parameter["allowEmptyValue"] = true;
    parameters.push_back(std::move(parameter));
  }
  context.is_parameter = false;
  return parameters;
}

json::object DescribeContent(std::string_view media_types, const TypeInfo* json_type,
                             SchemaContext& context) {
  json::object content;
  for (const auto part : std::views::split(media_types, ' ')) {
    const std::string_view media_type(part);
    json::object schema{{"type", "string"}, {"format", "binary"}};
    if (media_type == kJsonMediaType) {
      schema =
          json_type != nullptr ? json_type->make_schema(context) : json::object{{"type", "object"}};
    } else if (media_type.starts_with("multipart/")) {
      schema = {{"type", "object"}, {"additionalProperties", schema}};
    }
    content[media_type] = json::object{{"schema", std::move(schema)}};
  }
  return content;
}

Status CheckJsonBodySize(std::string_view body) {
  if (body.size() <= kMaxJsonBodyBytes) return {};
  return Fail(ErrorKind::kTooLarge, "this route takes at most {} bytes", kMaxJsonBodyBytes);
}

}  // namespace testscope::api
