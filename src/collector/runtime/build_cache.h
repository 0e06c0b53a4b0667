#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "collector/runtime/collector_build.h"

namespace testscope::collector {

// The cached version and components of one Collector executable, in the user's cache directory.
// Querying them takes as long as running a test.
class BuildCacheEntry {
 public:
  // Returns nullopt unless `executable` itself contains a Collector. A wrapper script or a shim
  // can start another Collector without being modified.
  static std::optional<BuildCacheEntry> Find(const std::filesystem::path& executable);

  // Returns nullopt if the entry is missing or damaged, or if the executable has changed.
  std::optional<CollectorBuild> Read() const;
  // Ignores errors, such as a read-only cache directory.
  void Write(const CollectorBuild& build) const;

 private:
  BuildCacheEntry(std::filesystem::path executable, std::string key)
      : executable_(std::move(executable)), key_(std::move(key)) {}

  std::filesystem::path GetPath() const;

  std::filesystem::path executable_;
  std::string key_;  // Identifies the executable's content and the version of Testscope.
};

}  // namespace testscope::collector
