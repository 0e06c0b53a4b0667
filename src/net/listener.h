#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <memory>

#include "base/error.h"
#include "base/limits.h"
#include "base/time.h"
#include "net/http/message.h"
#include "net/http/url.h"

namespace testscope::net {

struct ListenOptions {
  Address address{"127.0.0.1", 0};  // Port 0 selects a free port.
  // The maximum body size, both before and after decompression. A larger body gets status 413.
  size_t max_body_bytes = limits::kMaxRequestBytes;
  // The timeout for receiving the request headers, and the idle timeout while transferring a body.
  Millis client_timeout = std::chrono::seconds(30);
  // If these PEM files are set, the listener accepts only TLS connections.
  std::filesystem::path certificate;
  std::filesystem::path private_key;
};

// Serves requests on its own threads from construction. The destructor stops accepting requests and
// completes those that the handler has already received.
class Listener {
 public:
  virtual ~Listener() = default;
  // Returns the listening address with the port that was actually bound.
  virtual const Address& address() const = 0;
};

// Starts an HTTP/1.1 listener. HEAD requests are passed to `handler` as GET.
Result<std::unique_ptr<Listener>> StartHttpListener(const ListenOptions& options, Handler handler);

// Starts a listener for unary gRPC calls of any service. Each call is passed to `handler` as a POST
// to "/service/Method" with `grpc` set. The body of a 200 response is the reply. Any other status
// is mapped to a gRPC code, with the body as the error message.
Result<std::unique_ptr<Listener>> StartGrpcListener(const ListenOptions& options, Handler handler);

}  // namespace testscope::net
