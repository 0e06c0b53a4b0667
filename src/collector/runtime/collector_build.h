#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/error.h"

namespace testscope::collector {

struct ReleaseVersion {
  int major = 0;
  int minor = 0;

  auto operator<=>(const ReleaseVersion&) const = default;
};

// A Collector executable with the name, version and components that it reports.
struct CollectorBuild {
  std::filesystem::path path;
  std::string name;
  std::string version;
  // Maps "section/type", such as "processors/batch", to the version of the component's module, if
  // known.
  std::map<std::string, std::optional<ReleaseVersion>, std::less<>> components;

  bool HasComponent(std::string_view component) const { return components.contains(component); }
};

// Parses the output of the Collector's `--version` and `components` commands.
Result<CollectorBuild> ParseBuild(std::string_view version_output,
                                  std::string_view components_output);

// Runs `executable` to query its version and components, unless they are cached for this file.
Result<CollectorBuild> ProbeBuild(const std::filesystem::path& executable,
                                  const std::stop_token& stop_token);

}  // namespace testscope::collector
