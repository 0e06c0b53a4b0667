#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"

namespace testscope::site {

// The output directory of a static site. It stores a list of the exported files, so that a later
// export replaces exactly those and never modifies other files.
class SiteDirectory {
 public:
  explicit SiteDirectory(std::filesystem::path root) : root_(std::move(root)) {}

  // Writes `bytes` to the relative `path`. The first call removes the files of the previous export.
  Status Write(const std::string& path, std::string_view bytes);
  // Stores the list of the files written so far.
  Status WriteFileList() const;

  size_t file_count() const { return written_paths_.size(); }

 private:
  Status CheckPathIsUnused(const std::string& path) const;
  Status RemovePreviousExport() const;

  std::filesystem::path root_;
  std::vector<std::string> written_paths_;
};

}  // namespace testscope::site
