#include "formats/encoding.h"

#include <iconv.h>
#include <re2/re2.h>

#include <array>
#include <cerrno>
#include <memory>

#include "base/text.h"

namespace testscope::formats {
namespace {

// Returns the encoding that `bytes` declares, or an empty string for UTF-8. A UTF-16 declaration
// that is readable as ASCII is ignored.
std::string DetectDeclaredEncoding(const std::string& bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return "UTF-16";
  if (bytes.starts_with(std::string_view("<\0", 2))) return "UTF-16LE";
  if (bytes.starts_with(std::string_view("\0<", 2))) return "UTF-16BE";
  static const RE2 kEncodingDeclaration(R"(\A<\?xml[^>]{0,80}encoding=["']([\w-]+))", RE2::Latin1);
  std::string name;
  RE2::PartialMatch(bytes, kEncodingDeclaration, &name);
  name = ToLower(name);
  return name.starts_with("utf") || name.ends_with("ascii") ? "" : name;
}

Result<std::string> ConvertFromEncoding(std::string& bytes, const std::string& encoding) {
  iconv_t descriptor = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(descriptor) == -1)
    return InvalidInput("unknown encoding {}", encoding);
  const std::unique_ptr<void, decltype(&iconv_close)> converter(descriptor, iconv_close);
  std::string text;
  std::array<char, 64 << 10> chunk;
  char* input = bytes.data();
  for (size_t input_remaining = bytes.size(); input_remaining > 0;) {
    char* output = chunk.data();
    size_t output_remaining = chunk.size();
    const bool stopped = iconv(descriptor, &input, &input_remaining, &output, &output_remaining) ==
                         static_cast<size_t>(-1);
    if (stopped && errno != E2BIG) {
      return InvalidInput("byte {} is not valid in {}", input - bytes.data() + 1, encoding);
    }
    text.append(chunk.data(), output);
  }
  return text;
}

}  // namespace

Result<std::string> ToUtf8(std::string bytes) {
  if (const std::string encoding = DetectDeclaredEncoding(bytes); !encoding.empty()) {
    bytes = TRY(ConvertFromEncoding(bytes, encoding));
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  if (bytes.contains('\0')) std::erase(bytes, '\0');
  return bytes;
}

}  // namespace testscope::formats
