#pragma once

#include <functional>
#include <span>
#include <vector>

#include "api/core/http_binding.h"
#include "api/core/operation.h"
#include "api/core/request_context.h"

namespace testscope::api {

// Checks the credentials of a public operation that carries them itself, such as a signed URL.
using HeadCheck = std::function<Status(app::Application&, const net::Request& head)>;

// An operation with its types erased.
struct RegisteredOperation {
  Endpoint endpoint;
  // Parses `context.http` and the decoded `path_parameters`, runs the handler and serializes its
  // response.
  std::function<Result<net::Response>(RequestContext& context, const net::Fields& path_parameters)>
      invoke;
  std::function<json::array(SchemaContext&)> describe_parameters;
  // These return OpenAPI content objects, which are empty if there is no body.
  std::function<json::object(SchemaContext&)> describe_request_body;
  std::function<json::object(SchemaContext&)> describe_response_body;
  // If set, a request without a token or session may have a large body once this accepts its head.
  HeadCheck check_head;
};

// The operations from which the HTTP routes and the OpenAPI document derive.
class Registry {
 public:
  // `handler` is called as `Result<Response>(RequestContext&, Request)`, on many threads at once.
  template <class Request, class Response, class Handler>
  void Add(const Operation<Request, Response>& operation, Handler handler,
           const HeadCheck& check_head = {}) {
    const Endpoint& endpoint = operation.endpoint;
    operations_.push_back({
        .endpoint = endpoint,
        .invoke = [=](RequestContext& context,
                      const net::Fields& path_parameters) -> Result<net::Response> {
          const MessageKind kind =
              context.in_process ? MessageKind::kInProcessRequest : MessageKind::kRequest;
          Request request = TRY(ReadRequest<Request>(context.http, path_parameters, kind));
          return Body<Response>::ToResponse(TRY(handler(context, std::move(request))),
                                            endpoint.success_status);
        },
        .describe_parameters =
            [=](SchemaContext& context) {
              return DescribeParameters(endpoint, GetFields<Request>(), context);
            },
        .describe_request_body =
            [=]([[maybe_unused]] SchemaContext& context) {
              if constexpr (HasBody<Request>) {
                return Body<decltype(Request::body)>::Describe(endpoint.request_media_types,
                                                               context);
              }
              return json::object();
            },
        .describe_response_body =
            [=](SchemaContext& context) {
              return Body<Response>::Describe(endpoint.response_media_types, context);
            },
        .check_head = check_head,
    });
  }

  std::span<const RegisteredOperation> operations() const { return operations_; }

 private:
  std::vector<RegisteredOperation> operations_;
};

// Returns a registry with the operations of every file in api/operations/. The build generates it:
// for runs.cc it calls `void RegisterRunsOperations(Registry&)`.
Registry MakeRegistry();

}  // namespace testscope::api
