#pragma once

#include <map>
#include <span>
#include <vector>

#include "app/core/project_view.h"
#include "model/run_detail.h"

namespace testscope::app {

// Returns the jobs of `run`, ordered by stage, shard and start time.
Result<std::vector<JobSummary>> LoadJobs(const ProjectView& view, const Run& run);

using AttemptsByTest = std::map<FingerprintId, std::vector<AttemptDetail>>;

// Returns the attempts of `tests` in `run`, in the job order of LoadJobs and in execution order
// within each job.
Result<AttemptsByTest> LoadAttempts(const ProjectView& view, const Run& run,
                                    std::span<const FingerprintId> tests);

struct NotableAttempts {
  AttemptsByTest attempts;
  size_t test_count = 0;  // The number of leading tests of the request that `attempts` covers.
};

// Like LoadAttempts, but omits tests that have a single attempt with only a verdict and a duration.
// It may stop once `max_notable_count` tests have attempts, and never exceeds that number, which
// must be positive.
Result<NotableAttempts> LoadNotableAttempts(const ProjectView& view, const Run& run,
                                            std::span<const FingerprintId> tests,
                                            size_t max_notable_count);

}  // namespace testscope::app
