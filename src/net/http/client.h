#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/limits.h"
#include "base/time.h"
#include "net/http/message.h"

namespace testscope::net {

struct S3Credentials {
  std::string region;
  std::string key_id;
  std::string secret;
  std::string session_token;  // Set only for temporary credentials.
};

struct ClientOptions {
  Millis connect_timeout = std::chrono::seconds(10);
  Millis timeout = std::chrono::minutes(10);  // Covers one request and its response.
  size_t max_response_bytes = limits::kMaxFileBytes;
  std::optional<S3Credentials> s3;  // If set, requests are signed with AWS Signature Version 4.
  long max_redirects = 0;           // Redirects from HTTPS to HTTP are never followed.
};

// An HTTP and HTTPS client with persistent connections. It uses the proxy from the environment
// variables, except for loopback hosts. It is not thread-safe.
class Client {
 public:
  explicit Client(ClientOptions options = {});
  ~Client();

  // Sends `request` to `base_url` plus the request's path and query. A response with any status is
  // a success. Fails with kUnavailable if there is no response, and with kInvalid for a malformed
  // URL or header.
  Result<Response> Send(std::string_view base_url, const Request& request);

 private:
  ClientOptions options_;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

// Loads and initializes the library of Client, so that the first request starts sooner. A failure
// is left for the first Client to report.
void PreloadClientLibrary();

// Returns the delay from the Retry-After header (seconds or a date), or nullopt if it is missing or
// invalid.
std::optional<Millis> ParseRetryAfter(const Response& response, Instant now);

}  // namespace testscope::net
