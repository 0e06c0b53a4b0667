#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "app/core/project_repository.h"
#include "model/test_set.h"

namespace testscope::app {

inline constexpr size_t kMaxShards = 1000;
inline constexpr size_t kMaxSplitFiles = 200'000;

struct SplitRequest {
  std::vector<std::string> files;  // In any order; duplicates are ignored.
  size_t shard_count = 1;
  std::vector<std::string> cycles;  // Cycles whose durations are used; empty for all.
  std::string key;                  // An optional identifier of the CI run.
};

struct PlannedShard {
  std::vector<std::string> files;  // Sorted.
  Millis expected_duration{};
};

struct SplitPlan {
  std::vector<PlannedShard> shards;
  int64_t new_file_count = 0;  // Files without history, which get the mean duration.
};

// Distributes `request.files` over shards by duration. Equal requests get the same plan even if the
// history changes between them. A plan expires 35 days after its last request, or 24 hours without
// `request.key`. A missing `project` is treated as having no history and is not created.
Result<SplitPlan> PlanShards(store::Database& database, ProjectRepository& projects,
                             std::string_view project, SplitRequest request, Instant now);

// Returns the tests in the files that PlanShards gave to the shard of `job`, which has results for
// `job_tests`. Returns nullopt if its CI run has no plan that agrees with those results.
Result<std::optional<TestSet>> FindPlannedTests(const ProjectView& view, const JobDetails& job,
                                                const TestSet& job_tests);

}  // namespace testscope::app
