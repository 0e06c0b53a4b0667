#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"
#include "net/http/message.h"

namespace testscope::net {

// Percent-encodes one path segment, query parameter name or query parameter value.
std::string PercentEncode(std::string_view text);
Result<std::string> PercentDecode(std::string_view text);

// Returns "path?name=value&..." with `query` percent-encoded.
std::string BuildRequestTarget(std::string_view path, const Fields& query);

// Parses a query string or URL-encoded form body, such as "a=1&b=two+words".
Result<Fields> ParseQuery(std::string_view query);

// An http or https URL.
struct HttpUrl {
  bool is_https = false;
  bool has_credentials = false;
  std::string authority;  // The host and any port, without credentials.
  std::string host;       // An IPv6 address is stored without brackets.
  std::string target;     // The path, query and fragment, as written.
};

// The error does not quote `text`, because a URL can be a secret.
Result<HttpUrl> ParseHttpUrl(std::string_view text);

struct Address {
  std::string host;  // An IPv6 address is stored without brackets.
  uint16_t port = 0;

  // Formats the address as "127.0.0.1:4318" or "[::1]:4318".
  std::string ToString() const;
};

// Parses "HOST:PORT", "[::1]:PORT" or ":PORT", which means all interfaces.
Result<Address> ParseAddress(std::string_view text);

// Returns whether `host`, which may include a port, is "localhost" or a loopback address. It
// performs no DNS lookup.
bool IsLoopback(std::string_view host);

}  // namespace testscope::net
