#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "app/core/project_repository.h"
#include "app/upload/result_writer.h"

namespace testscope::app {

inline constexpr std::string_view kDemoProject = "demo";

struct DemoReceipt {
  std::string project;
  int64_t run_count = 0;
  int64_t result_count = 0;
};

// Records 180 days of sample history, ending at `now`, in `project`, which must have no runs. An
// empty `project` selects kDemoProject.
Result<DemoReceipt> LoadDemo(store::Database& database, ProjectRepository& projects,
                             ResultWriter& result_writer, std::string_view project, Instant now);

}  // namespace testscope::app
