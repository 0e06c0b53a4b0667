#pragma once

#include <span>

#include "analysis/gate/input.h"

namespace testscope::analysis {

struct UsualTests {
  TestSet tests;
  const Run* run = nullptr;  // The latest run from which `tests` is derived.
  // The tests that failed in each of the last kMaxReferenceCommits commits of the base.
  TestSet always_failing;
};

// Selects the jobs of other commits that correspond to one job.
enum class ShardScope : uint8_t { kWholeStage, kSameShard };

// Returns the tests that jobs like `job` ran on the base, or in other changes if the base has no
// such job. Jobs without a stage name are told apart by their tests.
UsualTests FindUsualTests(const JobResults& job, const LaneReference& reference,
                          ShardScope shard_scope = ShardScope::kWholeStage);

// Returns the jobs among `candidates`, which belong to one commit, that correspond to `job`.
std::vector<const JobResults*> FindCorrespondingJobs(
    const JobResults& job, std::span<const JobResults> candidates,
    ShardScope shard_scope = ShardScope::kWholeStage);

}  // namespace testscope::analysis
