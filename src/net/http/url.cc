#include "net/http/url.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <arpa/inet.h>
#include <boost/url/authority_view.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include <algorithm>

#include "base/format.h"
#include "base/text.h"

namespace testscope::net {
namespace {

Result<std::string> DecodeFormText(std::string text) {
  std::ranges::replace(text, '+', ' ');
  return PercentDecode(text);
}

// Returns the host and the port of `text`. The port is empty if `text` has none.
std::pair<std::string, std::string_view> SplitHostAndPort(std::string_view text) {
  const auto authority = boost::urls::parse_authority(text);
  // An IPv6 address without brackets is not an authority.
  if (!authority || authority->has_userinfo()) return {std::string(text), ""};
  return {std::string(authority->encoded_host_address()), authority->port()};
}

}  // namespace

std::string PercentEncode(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

Result<std::string> PercentDecode(std::string_view text) {
  const auto encoded = boost::urls::make_pct_string_view(text);
  if (!encoded) {
    return InvalidInput("\"{}\" is not percent-encoded; write a % as %25", Truncate(text, 100));
  }
  boost::urls::encoding_opts options;
  options.space_as_plus = false;
  return encoded->decode(options);
}

std::string BuildRequestTarget(std::string_view path, const Fields& query) {
  std::string target(path);
  char separator = '?';
  for (const auto& [name, value] : query) {
    target += std::exchange(separator, '&') + PercentEncode(name) + '=' + PercentEncode(value);
  }
  return target;
}

Result<Fields> ParseQuery(std::string_view query) {
  Fields fields;
  for (const absl::string_view pair :
       absl::StrSplit(absl::string_view(query.data(), query.size()), '&', absl::SkipEmpty())) {
    std::pair<std::string, std::string> parts = absl::StrSplit(pair, absl::MaxSplits('=', 1));
    std::string name = TRY(DecodeFormText(std::move(parts.first)));
    std::string value = TRY(AddErrorContext(name, DecodeFormText(std::move(parts.second))));
    fields.push_back({std::move(name), std::move(value)});
  }
  return fields;
}

Result<HttpUrl> ParseHttpUrl(std::string_view text) {
  using boost::urls::scheme;
  // Only the origin is parsed, because services issue URLs with characters such as "|" in the
  // query.
  const std::string_view origin = text.substr(0, text.find_first_of("/?#", text.find("//") + 2));
  const auto url = boost::urls::parse_uri(origin);
  const auto is_space_or_control = [](unsigned char byte) { return byte <= ' ' || byte == 0x7f; };
  if (!url || (url->scheme_id() != scheme::http && url->scheme_id() != scheme::https) ||
      url->encoded_host().empty() || std::ranges::any_of(text, is_space_or_control)) {
    return InvalidInput("the address is not a URL that starts with http:// or https://");
  }
  return HttpUrl{.is_https = url->scheme_id() == scheme::https,
                 .has_credentials = url->has_userinfo(),
                 .authority = std::string(url->encoded_host_and_port()),
                 .host = std::string(url->encoded_host_address()),
                 .target = std::string(text.substr(origin.size()))};
}

std::string Address::ToString() const {
  return host.contains(':') ? Format("[{}]:{}", host, port) : Format("{}:{}", host, port);
}

Result<Address> ParseAddress(std::string_view text) {
  auto [host, port_text] = SplitHostAndPort(Trim(text));
  const auto port = ParseInteger(port_text);
  if (!port || *port < 0 || *port > UINT16_MAX || host.contains('/')) {
    return InvalidInput("\"{}\" is not HOST:PORT, such as 127.0.0.1:4318", text);
  }
  return Address{host.empty() ? "0.0.0.0" : std::move(host), static_cast<uint16_t>(*port)};
}

bool IsLoopback(std::string_view host) {
  const std::string name = SplitHostAndPort(host).first;
  in_addr ipv4_address{};
  in6_addr ipv6_address{};
  if (inet_pton(AF_INET, name.c_str(), &ipv4_address) == 1)
    return ntohl(ipv4_address.s_addr) >> 24 == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, name.c_str(), &ipv6_address) == 1)
    return IN6_IS_ADDR_LOOPBACK(&ipv6_address);
  return absl::EqualsIgnoreCase(name, "localhost");
}

}  // namespace testscope::net
