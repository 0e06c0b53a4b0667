#include "cli/upload/attachments.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "app/artifacts/artifacts.h"
#include "base/system.h"

namespace testscope::cli {
namespace {

namespace fs = std::filesystem;

// The relative path of a file outside `directory` starts with "..", so one check for a leading dot
// rejects both outside and hidden paths.
bool IsVisibleInDirectory(const fs::path& canonical_file, const fs::path& directory) {
  std::error_code error;
  const fs::path relative_path = canonical_file.lexically_relative(fs::canonical(directory, error));
  return !error && std::ranges::none_of(relative_path, [](const fs::path& component) {
    return component.native().starts_with('.') && component != ".vitest" &&
           component != ".vitest-attachments";
  });
}

Result<std::string> ReadAttachment(const fs::path& path,
                                   const std::set<fs::path>& allowed_directories) {
  std::error_code error;
  const fs::path file = fs::canonical(path, error);
  if (error || !fs::is_regular_file(file, error)) return InvalidInput("there is no such file");
  if (std::ranges::none_of(allowed_directories, [&](const auto& directory) {
        return IsVisibleInDirectory(file, directory);
      })) {
    return InvalidInput("it is hidden, or outside the workspace and the report file's directory");
  }
  return ReadFile(file, app::kMaxArtifactBytes);
}

}  // namespace

Result<app::PreparedUpload> PrepareWithAttachments(app::Upload& upload, Job declared,
                                                   const fs::path& workspace) {
  std::set<fs::path> allowed_directories = upload.GetReportDirectories();
  allowed_directories.insert(workspace);
  app::PreparedUpload prepared = TRY(upload.Prepare(std::move(declared), Now()));
  prepared.attachments.read_file =
      [workspace, allowed_directories = std::move(allowed_directories)](const std::string& path) {
        return ReadAttachment(workspace / path, allowed_directories);
      };
  return prepared;
}

}  // namespace testscope::cli
