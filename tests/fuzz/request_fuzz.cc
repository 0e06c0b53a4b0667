// Seeds: tests/unit/net/samples

#include "net/http/multipart.h"
#include "net/http/url.h"

// The first line of the input is used as a header value, and the remainder as a body or query
// string.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace testscope::net;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const std::string_view header = input.substr(0, input.find('\n'));
  const std::string_view body = input.substr(std::min(header.size() + 1, size));
  std::ignore = ParseMultipart(header, body);
  std::ignore = ParseQuery(body);
  std::ignore = ParseAddress(header);
  IsLoopback(header);
  GetMediaType(header);
  return 0;
}
