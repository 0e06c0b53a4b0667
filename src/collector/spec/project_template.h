#pragma once

#include <filesystem>
#include <vector>

#include "base/error.h"

namespace testscope::collector {

enum class ProjectTemplate {
  kExample,  // A small config with three tests and their inputs.
             // Tests that a pipeline forwards test runs unchanged. An existing config is kept.
  kTestTelemetry,
};

// Writes the files of `project_template` to `directory` and returns their paths. If one of them
// exists and `force` is false, fails without writing anything.
Result<std::vector<std::filesystem::path>> WriteProjectTemplate(
    ProjectTemplate project_template, const std::filesystem::path& directory, bool force);

}  // namespace testscope::collector
