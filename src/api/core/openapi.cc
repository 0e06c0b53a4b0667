#include "api/core/openapi.h"

#include <algorithm>

#include "api/operations/otlp.h"
#include "app/auth/authentication_method.h"
#include "base/text.h"
#include "base/version.h"
#include "otlp/receiver.h"

namespace testscope::api {
namespace {

json::object DescribeResponses(const RegisteredOperation& operation, SchemaContext& context) {
  context.kind = MessageKind::kResponse;
  json::object content = operation.describe_response_body(context);
  const int status = content.empty() ? 204 : operation.endpoint.success_status;
  json::object success{{"description", "Success"}};
  if (!content.empty()) success["content"] = std::move(content);
  const bool is_otlp =
      otlp::DetectSignal({.path = std::string(operation.endpoint.path)}).has_value();
  const json::object error{
      {"description", "An error that names its cause"},
      {"content", is_otlp ? Body<RawResponse<OtlpStatus>>::Describe(kOtlpMediaTypes, context)
                          : Body<ErrorResponse>::Describe("", context)}};
  json::object responses{{std::to_string(status), success}, {"default", error}};
  if (operation.endpoint.supports_ranges) {
    success["description"] = "The bytes that the Range header selects";
    responses["206"] = std::move(success);
  }
  return responses;
}

json::object DescribeOperation(const RegisteredOperation& operation, SchemaContext& context) {
  const Endpoint& endpoint = operation.endpoint;
  const bool is_public = endpoint.access == Access::kHealth || endpoint.access == Access::kPublic;
  context.kind = MessageKind::kRequest;
  json::array parameters = operation.describe_parameters(context);
  if (!is_public && endpoint.access != Access::kOwner) {
    parameters.push_back(json::object{{"name", "project"},
                                      {"in", "query"},
                                      {"required", false},
                                      {"schema", Codec<std::string>::MakeSchema(context)}});
  }
  std::string access(GetEnumName(endpoint.access));
  std::ranges::replace(access, '_', '-');
  json::object description{{"operationId", endpoint.name},
                           {"summary", endpoint.summary},
                           {"x-access", access},
                           {"x-idempotent", endpoint.idempotent},
                           {"parameters", std::move(parameters)}};
  if (json::object content = operation.describe_request_body(context); !content.empty()) {
    // An absent body is the same as an empty text or byte sequence.
    const bool is_required =
        !content.contains("text/plain") && !content.contains("application/octet-stream");
    description["requestBody"] =
        json::object{{"required", is_required}, {"content", std::move(content)}};
  }
  description["responses"] = DescribeResponses(operation, context);
  if (is_public) description["security"] = json::array();
  return description;
}

json::object DescribeSecurityScheme(const app::AuthenticationMethod& method) {
  if (method.cookie_name().empty()) return {{"type", "http"}, {"scheme", "bearer"}};
  return {{"type", "apiKey"}, {"in", "cookie"}, {"name", method.cookie_name()}};
}

}  // namespace

json::object MakeOpenApiDocument(const Registry& registry) {
  SchemaContext context;
  json::object paths;
  for (const RegisteredOperation& operation : registry.operations()) {
    json::value& methods = paths.emplace(operation.endpoint.path, json::object()).first->value();
    methods.get_object()[ToLower(operation.endpoint.method)] =
        DescribeOperation(operation, context);
  }
  json::object schemes;
  json::array security;
  for (const auto& method : app::GetAuthenticationMethods()) {
    schemes[method->name()] = DescribeSecurityScheme(*method);
    security.push_back(json::object{{method->name(), json::array()}});
  }
  return {
      {"openapi", "3.1.0"},
      {"info", json::object{{"title", "Testscope"}, {"version", GetVersion()}}},
      {"security", std::move(security)},
      {"paths", std::move(paths)},
      {"components",
       json::object{{"securitySchemes", schemes}, {"schemas", std::move(context.definitions)}}},
  };
}

}  // namespace testscope::api
