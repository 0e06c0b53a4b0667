#include "net/http/client.h"

#include <curl/curl.h>

#include <array>
#include <stdexcept>

#include "base/format.h"
#include "base/hash.h"
#include "base/system.h"
#include "base/text.h"
#include "base/version.h"
#include "net/cancellation.h"
#include "net/http/url.h"

namespace testscope::net {
namespace {

using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

struct ResponseBuffer {
  std::string body;
  size_t max_bytes;
};

size_t AppendResponseBytes(const char* bytes, size_t /*size*/, size_t count, void* user_data) {
  auto& response_buffer = *static_cast<ResponseBuffer*>(user_data);
  if (response_buffer.body.size() + count > response_buffer.max_bytes) return 0;
  response_buffer.body.append(bytes, count);
  return count;
}

Fields BuildRequestHeaders(const Request& request, const std::optional<S3Credentials>& s3) {
  Fields headers = request.headers;
  if (s3) {
    headers.push_back({"x-amz-content-sha256", ComputeSha256Hex(request.body)});
    if (!s3->session_token.empty()) headers.push_back({"x-amz-security-token", s3->session_token});
  } else {
    // An empty value suppresses a header that curl adds by default. This is skipped for S3, because
    // curl would still sign the header.
    headers.push_back({"Expect", ""});
    if (request.GetHeader("Content-Type").empty()) headers.push_back({"Content-Type", ""});
  }
  return headers;
}

Result<HeaderList> ToHeaderList(const Fields& headers) {
  HeaderList list(nullptr, curl_slist_free_all);
  for (const auto& [name, value] : headers) {
    const std::string line = name + ": " + value;
    if (line.find_first_of("\r\n") != line.npos) {
      return InvalidInput("the {} header contains a line break", name);
    }
    list.reset(curl_slist_append(list.release(), line.c_str()));
  }
  return list;
}

Fields GetResponseHeaders(CURL* curl) {
  Fields fields;
  for (curl_header* header = nullptr;
       (header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr;) {
    // Some versions of curl return the line ending as the value of an empty header.
    fields.push_back({header->name, std::string(Trim(header->value))});
  }
  return fields;
}

}  // namespace

Client::Client(ClientOptions options)
    : options_(std::move(options)), curl_(curl_easy_init(), curl_easy_cleanup) {}

Client::~Client() = default;

void PreloadClientLibrary() {
  try {
    const Client client;
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
  }
}

Result<Response> Client::Send(std::string_view base_url, const Request& request) {
  const std::string url = std::string(base_url) + BuildRequestTarget(request.path, request.query);
  const HttpUrl parsed_url = TRY(ParseHttpUrl(url));
  const std::string& host = parsed_url.host;
  const HeaderList headers = TRY(ToHeaderList(BuildRequestHeaders(request, options_.s3)));
  ResponseBuffer response_buffer{.max_bytes = options_.max_response_bytes};
  std::array<char, CURL_ERROR_SIZE> error_buffer{};

  CURL* curl = curl_.get();
  curl_easy_reset(curl);
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, Format("testscope/{}", GetVersion()).c_str());
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  EnableCancellation(curl);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, options_.connect_timeout.count());
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, options_.timeout.count());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, AppendResponseBytes);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response_buffer);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, error_buffer.data());
  if (IsLoopback(host)) {
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
  } else {
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
  }
  if (const std::string ca_file = GetEnv("SSL_CERT_FILE"); !ca_file.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file.c_str());
  }
  if (options_.max_redirects > 0) {
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, options_.max_redirects);
    curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR,
                     parsed_url.is_https ? "https" : "http,https");
  }
  if (const auto& s3 = options_.s3) {
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, Format("aws:amz:{}:s3", s3->region).c_str());
    curl_easy_setopt(curl, CURLOPT_USERNAME, s3->key_id.c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, s3->secret.c_str());
  }
  if (request.method == "HEAD") {
    curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
  } else if (request.method != "GET") {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data());
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE,
                     static_cast<curl_off_t>(request.body.size()));
  }

  const CURLcode curl_code = curl_easy_perform(curl);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
  if (curl_code == CURLE_WRITE_ERROR) {
    return Fail(ErrorKind::kTooLarge, "the response from {} is larger than {} bytes", host,
                options_.max_response_bytes);
  }
  if (curl_code != CURLE_OK) {
    // The message includes only the host, because the path of a webhook URL is a secret.
    return Fail(ErrorKind::kUnavailable, "cannot reach {}: {}", host,
                error_buffer[0] != '\0' ? error_buffer.data() : curl_easy_strerror(curl_code));
  }
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  return Response{static_cast<int>(status), GetResponseHeaders(curl),
                  std::move(response_buffer.body)};
}

std::optional<Millis> ParseRetryAfter(const Response& response, Instant now) {
  const std::string_view text = response.GetHeader("Retry-After");
  if (const auto delay = ParseDuration(text)) return *delay;
  if (const auto date = ParseInstant(text)) return std::max(*date - now, Millis(0));
  return std::nullopt;
}

}  // namespace testscope::net
