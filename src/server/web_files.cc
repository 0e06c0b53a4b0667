#include "server/web_files.h"

#include <span>

#include "base/compress.h"
#include "base/embedded.h"
#include "base/format.h"
#include "base/limits.h"

namespace testscope::server {

std::span<const EmbeddedFile> GzippedWebFiles();

Result<std::string_view> GetGzippedWebFile(std::string_view name) {
  const std::string gzip_name = Format("{}.gz", name);
  for (const EmbeddedFile& file : GzippedWebFiles()) {
    if (file.name == gzip_name) return file.bytes;
  }
  return Fail(ErrorKind::kNotFound, "the web app has no file '{}'", name);
}

Result<std::string> ReadWebFile(std::string_view name) {
  return DecompressGzip(TRY(GetGzippedWebFile(name)), limits::kMaxFileBytes);
}

}  // namespace testscope::server
