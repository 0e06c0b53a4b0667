#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace testscope::runners {

// What the files below a Maven project's root directory show.
struct MavenProject {
  // The directories that have a POM, relative to the root. The root itself is ".".
  std::vector<std::string> modules;
  std::vector<std::filesystem::path> report_paths;  // The files TEST-*.xml, sorted.
  bool has_submodules = false;
  // Surefire has executions of its own, which may run one class several times with different
  // settings. It is also set if a parent POM cannot be read.
  bool has_surefire_executions = false;
  bool has_fail_fast_setting = false;  // A POM or .mvn/maven.config sets skipAfterFailureCount.
};

// Scans the absolute directory `root`, whose POM is the file `root_pom_name`. Directories that
// cannot be read are omitted. Parent POMs are also looked up in the local `repository`.
MavenProject ScanMavenProject(const std::filesystem::path& root, const std::string& root_pom_name,
                              const std::filesystem::path& repository);

}  // namespace testscope::runners
