#pragma once

#include <ranges>
#include <span>
#include <vector>

#include "analysis/gate/input.h"

namespace testscope::analysis {

using JobList = std::vector<const JobResults*>;

// The attempts of one CI run in one lane. Separate CI runs of a commit are never merged, so a
// passing one hides no failure of another.
struct CiRun {
  std::vector<JobList> attempts;  // Oldest first. Each has at least one job.

  const Run& last_run() const { return *attempts.back().front()->run; }
  LaneKey lane() const { return attempts.back().front()->lane(); }
  auto jobs() const { return attempts | std::views::join; }
};

// Groups `jobs` in an order that does not depend on the order of their uploads.
std::vector<CiRun> GroupIntoCiRuns(std::span<const JobResults> jobs);

}  // namespace testscope::analysis
