#pragma once

#include <span>
#include <vector>

#include "analysis/gate/ci_runs.h"
#include "analysis/gate/findings.h"

namespace testscope::analysis {

// Returns the missing shards, unfinished jobs and crashes in `ci_runs` that no rerun has resolved.
std::vector<ProblemFinding> FindJobProblems(std::span<const CiRun> ci_runs);

// Returns the crashes and unfinished jobs among the last attempts of the judged jobs.
std::vector<ProblemFinding> FindSingleJobProblems(std::span<const CiRun> ci_runs);

}  // namespace testscope::analysis
