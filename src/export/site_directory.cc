#include "export/site_directory.h"

#include <absl/strings/str_split.h>

#include "base/format.h"
#include "base/system.h"
#include "base/text.h"

namespace testscope::site {
namespace {

constexpr const char* kFileListName = ".testscope-files";

}  // namespace

Status SiteDirectory::Write(const std::string& path, std::string_view bytes) {
  if (written_paths_.empty()) {
    TRY(RemovePreviousExport());
    TRY(CheckPathIsUnused("index.html"));
  }
  TRY(CheckPathIsUnused(path));
  written_paths_.push_back(path);
  return WriteFile(root_ / path, bytes);
}

Status SiteDirectory::WriteFileList() const {
  if (written_paths_.empty()) return {};
  return WriteFile(root_ / kFileListName, Format("{}\n", JoinText(written_paths_, "\n")));
}

Status SiteDirectory::CheckPathIsUnused(const std::string& path) const {
  std::error_code error;
  if (!std::filesystem::exists(root_ / path, error)) return {};
  return InvalidInput("{} is not from an earlier export; remove it or choose another --out",
                      (root_ / path).string());
}

Status SiteDirectory::RemovePreviousExport() const {
  std::error_code error;
  if (!std::filesystem::exists(root_ / kFileListName, error)) return {};
  const std::string file_list = TRY(ReadFile(root_ / kFileListName));
  for (const absl::string_view line : absl::StrSplit(file_list, '\n')) {
    const std::string_view path = Trim({line.data(), line.size()});
    if (path.empty() || path.starts_with('/') || path.contains("..")) continue;
    std::filesystem::remove(root_ / path, error);
    if (error)
      return InvalidInput("cannot replace {}: {}", (root_ / path).string(), error.message());
  }
  return {};
}

}  // namespace testscope::site
