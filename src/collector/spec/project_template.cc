#include "collector/spec/project_template.h"

#include "base/embedded.h"
#include "base/system.h"
#include "base/text.h"

namespace testscope::collector {

std::span<const EmbeddedFile> Templates();

Result<std::vector<std::filesystem::path>> WriteProjectTemplate(
    ProjectTemplate project_template, const std::filesystem::path& directory, bool force) {
  const std::string_view prefix =
      project_template == ProjectTemplate::kExample ? "example/" : "test-telemetry/";
  std::vector<std::filesystem::path> paths;
  std::vector<std::string_view> contents;
  std::vector<std::string> existing_paths;
  for (const EmbeddedFile& file : Templates()) {
    if (!file.name.starts_with(prefix)) continue;
    const auto path = (directory / file.name.substr(prefix.size())).lexically_normal();
    if (std::error_code ignored; exists(symlink_status(path, ignored))) {
      if (project_template == ProjectTemplate::kTestTelemetry &&
          path.filename() == "collector.yaml")
        continue;
      existing_paths.push_back(path.string());
    }
    paths.push_back(path);
    contents.push_back(file.bytes);
  }
  if (!force && !existing_paths.empty()) {
    return InvalidInput(
        "nothing was written, because these already exist: {}; --force replaces them",
        JoinText(existing_paths, ", "));
  }
  for (size_t i = 0; i < paths.size(); ++i) TRY(WriteFile(paths[i], contents[i]));
  return paths;
}

}  // namespace testscope::collector
