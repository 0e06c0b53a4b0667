#pragma once

#include <optional>

#include "api/core/dispatcher.h"
#include "api/core/registry.h"
#include "net/http/message.h"
#include "server/middleware/request_metrics.h"
#include "server/route_matching.h"

namespace testscope::server {

// Maps HTTP and gRPC requests to operations, and their results to responses. This class is
// thread-safe.
class Router {
 public:
  Router(app::Application& application, api::DispatcherOptions options);

  // Returns the response to `request`. The operation may move the body out of `request`.
  net::Response HandleRequest(net::Request& request);

  // Returns the callbacks for a listener, which must not outlive the router.
  net::Handler AsHandler();

  const api::Registry& registry() const { return registry_; }
  api::Dispatcher& dispatcher() { return dispatcher_; }

 private:
  struct RequestState;

  RouteMatch FindRoute(const net::Request& request) const;
  // Returns the rejection of a request whose large body must not be read, or nullopt.
  std::optional<net::Response> PrecheckLargeRequest(const net::Request& head);
  // Sets `state.caller` and returns true, or sets `state.response` to a rejection and returns
  // false.
  bool AuthorizeRequest(const net::Request& request, const RouteMatch& match, RequestState& state);
  void InvokeOperation(net::Request& request, const RouteMatch& match, RequestState& state);
  net::Response FinalizeResponse(const net::Request& request, const RouteMatch& match,
                                 RequestState state);

  api::Dispatcher dispatcher_;
  RequestMetrics request_metrics_;
  api::Registry registry_ = api::MakeRegistry();
};

}  // namespace testscope::server
