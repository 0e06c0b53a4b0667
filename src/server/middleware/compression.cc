#include "server/middleware/compression.h"

#include <re2/re2.h>

#include "base/compress.h"

namespace testscope::server {
namespace {

constexpr size_t kMinGzipBytes = 2 << 10;

}  // namespace

bool AcceptsGzip(const net::Request& request) {
  static const RE2 kAcceptsGzip(R"((?i)(^|,)\s*gzip\s*($|,|;\s*q=(1|0\.0*[1-9])))", RE2::Latin1);
  return RE2::PartialMatch(std::string(request.GetHeader("Accept-Encoding")), kAcceptsGzip);
}

void CompressIfEligible(const net::Request& request, net::Response& response) {
  static const RE2 kTextType("^text/|json|javascript|xml$");
  if (response.status != 200 || response.body.size() < kMinGzipBytes ||
      !response.GetHeader("Content-Encoding").empty() ||
      !RE2::PartialMatch(net::GetMediaType(response.GetHeader("Content-Type")), kTextType)) {
    return;
  }
  response.headers.push_back({"Vary", "Accept-Encoding"});
  if (!AcceptsGzip(request)) return;
  response.body = CompressGzip(response.body);
  response.headers.push_back({"Content-Encoding", "gzip"});
}

}  // namespace testscope::server
