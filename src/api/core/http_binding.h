#pragma once

#include <span>
#include <string>
#include <variant>

#include "api/core/codec.h"
#include "api/core/operation.h"
#include "base/format.h"
#include "net/http/message.h"

// Converts typed requests and responses to and from HTTP messages, for the server and the client.
namespace testscope::api {

// Fills in the members of `request` that are path or query parameters. An invalid path parameter
// is ErrorKind::kNotFound.
Status ReadParameters(std::span<const FieldInfo> fields, const net::Fields& path_parameters,
                      const net::Fields& query, MessageKind kind, void* request);

// Returns a message with the method, path and query of `request`. Query parameters that have the
// same value as in `defaults` are left out.
net::Request WriteParameters(const Endpoint& endpoint, std::span<const FieldInfo> fields,
                             const void* request, const void* defaults);

// Returns the OpenAPI parameter objects of a request.
json::array DescribeParameters(const Endpoint& endpoint, std::span<const FieldInfo> fields,
                               SchemaContext& context);

// Returns an OpenAPI content object. `json_type` is null if the JSON form has no C++ type.
json::object DescribeContent(std::string_view media_types, const TypeInfo* json_type,
                             SchemaContext& context);

inline constexpr std::string_view kJsonMediaType = "application/json";

// Rejects a JSON body that is too large to parse, since parsing takes many times its size.
Status CheckJsonBodySize(std::string_view body);

// The binding of a request or response body of type `T`.
template <class T>
struct Body {
  static Status Read(net::Request& http, T& body) {
    TRY(CheckJsonBodySize(http.body));
    body = TRY(FromJson<T>(http.body, "the request body", MessageKind::kRequest));
    return {};
  }
  static void Write(const T& body, net::Request& http) {
    http.headers.push_back({"Content-Type", std::string(kJsonMediaType)});
    http.body = ToJson(body);
  }
  static net::Response ToResponse(const T& body, int status) {
    return net::MakeResponse(status, kJsonMediaType, ToJson(body));
  }
  static Result<T> FromResponse(net::Response& http) {
    return FromJson<T>(http.body, "the response", MessageKind::kResponse);
  }
  static json::object Describe(std::string_view /*media_types*/, SchemaContext& context) {
    return DescribeContent(kJsonMediaType, &kTypeInfo<T>, context);
  }
};

template <>
struct Body<NoContent> {
  static net::Response ToResponse(NoContent /*body*/, int /*status*/) { return {.status = 204}; }
  static Result<NoContent> FromResponse(net::Response& /*http*/) { return NoContent(); }
  static json::object Describe(std::string_view /*media_types*/, SchemaContext& /*context*/) {
    return {};
  }
};

template <class Schema>
struct UnparsedBody {
  static json::object Describe(std::string_view media_types, SchemaContext& context) {
    if constexpr (std::is_void_v<Schema>) {
      return DescribeContent(media_types, nullptr, context);
    } else {
      return DescribeContent(media_types, &kTypeInfo<Schema>, context);
    }
  }
};

template <class Schema>
struct Body<RawBody<Schema>> : UnparsedBody<Schema> {
  static Status Read(net::Request& http, RawBody<Schema>& body) {
    body = {std::string(http.GetHeader("Content-Type")), std::move(http.body)};
    return {};
  }
  static void Write(RawBody<Schema> body, net::Request& http) {
    http.headers.push_back({"Content-Type", std::move(body.content_type)});
    http.body = std::move(body.bytes);
  }
};

template <class Schema>
struct Body<RawResponse<Schema>> : UnparsedBody<Schema> {
  static net::Response ToResponse(RawResponse<Schema> body, int /*status*/) { return body; }
  static Result<RawResponse<Schema>> FromResponse(net::Response& http) { return std::move(http); }
};

// A response that is JSON or a file, depending on the request.
template <class Json>
struct Body<std::variant<Json, RawResponse<>>> {
  using Response = std::variant<Json, RawResponse<>>;

  static net::Response ToResponse(Response body, int status) {
    if (body.index() == 0) return Body<Json>::ToResponse(std::get<0>(body), status);
    return std::get<1>(std::move(body));
  }
  static Result<Response> FromResponse(net::Response& http) {
    if (http.GetHeader("Content-Type") != kJsonMediaType) return RawResponse<>(std::move(http));
    return TRY(Body<Json>::FromResponse(http));
  }
  static json::object Describe(std::string_view media_types, SchemaContext& context) {
    return DescribeContent(Format("{} {}", kJsonMediaType, media_types), &kTypeInfo<Json>, context);
  }
};

// A request has a RawBody as a member, which the functions for parameters skip by its name.
template <class Schema>
inline constexpr TypeInfo kTypeInfo<RawBody<Schema>> = {};

template <class Request>
concept HasBody = requires(Request request) { request.body; };

template <class Request>
Result<Request> ReadRequest(net::Request& http, const net::Fields& path_parameters,
                            MessageKind kind) {
  Request request{};
  TRY(ReadParameters(GetFields<Request>(), path_parameters, http.query, kind, &request));
  if constexpr (HasBody<Request>) TRY(Body<decltype(request.body)>::Read(http, request.body));
  return request;
}

template <class Request>
net::Request WriteRequest(const Endpoint& endpoint, Request request) {
  const Request defaults{};
  net::Request http = WriteParameters(endpoint, GetFields<Request>(), &request, &defaults);
  if constexpr (HasBody<Request>)
    Body<decltype(request.body)>::Write(std::move(request.body), http);
  return http;
}

}  // namespace testscope::api
