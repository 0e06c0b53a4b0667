#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "api/core/http_binding.h"
#include "api/core/operation.h"
#include "base/error.h"
#include "net/http/message.h"

namespace testscope::api {

// Calls typed operations. A subclass provides the transport, which must be thread-safe.
class Client {
 public:
  virtual ~Client() = default;

  // Calls `operation` with `request` and returns its typed response.
  template <class Request, class Response>
  Result<Response> Call(const Operation<Request, Response>& operation,
                        std::type_identity_t<Request> request = {}) {
    net::Response http = TRY(SendOperation(operation.endpoint, std::move(request)));
    return Body<Response>::FromResponse(http).transform_error(ToUnexpectedResponseError);
  }

  // Like Call, but returns the unparsed body of the response. ParseResponse converts it later.
  template <class Request, class Response>
  Result<std::string> CallUnparsed(const Operation<Request, Response>& operation,
                                   std::type_identity_t<Request> request = {}) {
    return TRY(SendOperation(operation.endpoint, std::move(request))).body;
  }

  template <class Request, class Response>
  static Result<Response> ParseResponse(const Operation<Request, Response>& /*operation*/,
                                        std::string_view body) {
    return FromJson<Response>(body, "the response", MessageKind::kResponse)
        .transform_error(ToUnexpectedResponseError);
  }

  // Sends `request`. Only an `idempotent` request may be sent more than once. A status other than
  // 2xx becomes an error with the server's message.
  virtual Result<net::Response> Send(net::Request request, bool idempotent) = 0;

  // Returns whether the operations run in this process. Only such a client may
  // request pages larger than kMaxPageSize.
  virtual bool in_process() const = 0;

 private:
  template <class Request>
  Result<net::Response> SendOperation(const Endpoint& endpoint, Request request) {
    return Send(WriteRequest(endpoint, std::move(request)), endpoint.idempotent);
  }

  static Error ToUnexpectedResponseError(const Error& cause) {
    return {ErrorKind::kUnavailable,
            cause.message + "; is --server a Testscope server of this version?"};
  }
};

}  // namespace testscope::api
