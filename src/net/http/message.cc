#include "net/http/message.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "base/text.h"

namespace testscope::net {

std::optional<std::string_view> FindField(const Fields& fields, std::string_view name) {
  for (const Field& field : fields) {
    if (absl::EqualsIgnoreCase(field.name, {name.data(), name.size()})) return field.value;
  }
  return std::nullopt;
}

std::string GetMediaType(std::string_view content_type) {
  return absl::AsciiStrToLower(std::string(Trim(content_type.substr(0, content_type.find(';')))));
}

std::string_view Request::GetHeader(std::string_view name) const {
  return FindField(headers, name).value_or("");
}

std::string_view Response::GetHeader(std::string_view name) const {
  return FindField(headers, name).value_or("");
}

Response MakeResponse(int status, std::string_view content_type, std::string body) {
  return {status, {{"Content-Type", std::string(content_type)}}, std::move(body)};
}

Response AddRetryAfter(Response response) {
  if ((response.status == 429 || response.status == 503) &&
      response.GetHeader("Retry-After").empty()) {
    response.headers.push_back({"Retry-After", "1"});
  }
  return response;
}

int ErrorKindToHttpStatus(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kInvalid:
      return 400;
    case ErrorKind::kUnauthorized:
      return 401;
    case ErrorKind::kForbidden:
      return 403;
    case ErrorKind::kNotFound:
      return 404;
    case ErrorKind::kTooLarge:
      return 413;
    case ErrorKind::kUnavailable:
      return 503;
    case ErrorKind::kCorrupt:
      break;
  }
  return 500;
}

ErrorKind HttpStatusToErrorKind(int status) {
  switch (status) {
    case 401:
      return ErrorKind::kUnauthorized;
    case 403:
      return ErrorKind::kForbidden;
    case 404:
      return ErrorKind::kNotFound;
    case 413:
      return ErrorKind::kTooLarge;
    case 408:
    case 429:
      return ErrorKind::kUnavailable;
    default:
      return status / 100 == 4 ? ErrorKind::kInvalid : ErrorKind::kUnavailable;
  }
}

}  // namespace testscope::net
