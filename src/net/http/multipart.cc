#include "net/http/multipart.h"

#include <re2/re2.h>

#include <cstring>

#include "base/format.h"
#include "base/text.h"

namespace testscope::net {
namespace {

constexpr size_t kMaxParts = 100'000;
constexpr size_t kMaxPartHeaderBytes = 16 << 10;

re2::StringPiece ToStringPiece(std::string_view text) { return {text.data(), text.size()}; }

// Returns the value of the parameter `; name=value` or `; name="value"` in `header`.
std::optional<std::string> FindHeaderParameter(std::string_view header, std::string_view name) {
  static const RE2 kParameter(R"re(;\s*([\w*-]+)\s*=\s*(?:"([^"]*)"|([^;\s]*)))re", RE2::Latin1);
  re2::StringPiece remaining = ToStringPiece(header);
  for (std::string key, quoted, unquoted;
       RE2::FindAndConsume(&remaining, kParameter, &key, &quoted, &unquoted);) {
    if (ToLower(key) == name) return quoted + unquoted;
  }
  return std::nullopt;
}

// `part` must start with the CRLF that follows its boundary.
Result<FormPart> ParsePart(std::string_view part) {
  static const RE2 kDisposition(R"((?i)\r\ncontent-disposition:([^\r]*))", RE2::Latin1);
  static const RE2 kType(R"((?i)\r\ncontent-type:\s*([^\r]*))", RE2::Latin1);
  const size_t headers_size = part.substr(0, kMaxPartHeaderBytes).find("\r\n\r\n");
  if (headers_size == part.npos)
    return InvalidInput("the part's headers are not terminated by an empty line");
  const re2::StringPiece headers = ToStringPiece(part.substr(0, headers_size));

  FormPart form_part{.content = part.substr(headers_size + 4)};
  std::string disposition;
  RE2::PartialMatch(headers, kDisposition, &disposition);
  RE2::PartialMatch(headers, kType, &form_part.content_type);
  auto name = FindHeaderParameter(disposition, "name");
  if (!name)
    return InvalidInput("the part has no Content-Disposition header with a name parameter");
  form_part.name = std::move(*name);
  form_part.filename = FindHeaderParameter(disposition, "filename");
  return form_part;
}

// Returns the offset of `needle` in `text`. Unlike string_view::find, it takes linear time for any
// input.
size_t FindSubstring(std::string_view text, std::string_view needle) {
  const void* match = memmem(text.data(), text.size(), needle.data(), needle.size());
  return match != nullptr ? static_cast<const char*>(match) - text.data() : text.npos;
}

}  // namespace

Result<std::vector<FormPart>> ParseMultipart(std::string_view content_type, std::string_view body) {
  const std::string boundary = FindHeaderParameter(content_type, "boundary").value_or("");
  if (boundary.empty()) return InvalidInput("the multipart Content-Type has no boundary parameter");
  const std::string delimiter = "\r\n--" + boundary;
  const std::string_view first_delimiter = std::string_view(delimiter).substr(2);

  const size_t start = body.empty() ? body.npos : FindSubstring(body, first_delimiter);
  if (start == body.npos)
    return InvalidInput("the multipart body does not contain the boundary from Content-Type");
  body.remove_prefix(start + first_delimiter.size());
  std::vector<FormPart> parts;
  while (!body.starts_with("--")) {
    const size_t end = FindSubstring(body, delimiter);
    if (end == body.npos)
      return InvalidInput("the multipart body ends before its closing boundary");
    if (parts.size() == kMaxParts) {
      return Fail(ErrorKind::kTooLarge, "the multipart body has more than {} parts", kMaxParts);
    }
    parts.push_back(TRY(AddErrorContext(Format("multipart part {}", parts.size() + 1),
                                        ParsePart(body.substr(0, end)))));
    body.remove_prefix(end + delimiter.size());
  }
  return parts;
}

}  // namespace testscope::net
