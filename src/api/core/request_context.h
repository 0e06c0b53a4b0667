#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "app/auth/caller.h"
#include "base/error.h"
#include "base/time.h"
#include "net/http/message.h"

namespace testscope::app {
class Application;
class LoginManager;
}  // namespace testscope::app

namespace testscope::api {

// An entry for the audit log.
struct AuditNote {
  std::string action;
  std::string project;  // Empty if the action concerns the whole server.
  std::string actor;    // Empty if it is the caller.
};

// What an operation knows about one authorized request beside its parameters, and what it returns
// beside its response. It lives for the duration of that request.
struct RequestContext {
  // Returns the token's project, else the `project` parameter, else an empty name. A request for
  // another project than its token's is rejected before it gets here.
  std::string_view project() const;

  // Returns the error for a request that is over a rate limit, and makes its status 429.
  std::unexpected<Error> RejectForRateLimit(std::chrono::seconds delay, std::string message);

  app::Application& app;
  app::LoginManager& login_manager;
  // The body is moved into the typed request if that has a RawBody.
  net::Request& http;
  app::Caller caller;
  Instant now;
  bool in_process = false;  // A command calls the operation without a listener.
  bool uses_tls = false;    // The client connected with TLS, possibly to a proxy.

  net::Fields response_headers;
  // A change that needs Access::kWrite or more is audited under the operation's summary. Setting
  // this replaces that entry, or adds one for any other operation.
  std::optional<AuditNote> audit;
  std::optional<std::chrono::seconds> retry_after;
};

}  // namespace testscope::api
