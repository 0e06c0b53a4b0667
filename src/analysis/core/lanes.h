#pragma once

#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "model/run.h"

namespace testscope::analysis {

using LaneKey = std::pair<std::string_view, std::string_view>;  // The cycle and environment.

bool HasEnvironment(const Run& run, const Properties& required_pairs);

// Returns the lane of each of `runs`, which must be sorted oldest first. A job that crashes before
// its tests run cannot report its environment. So a run whose lane never ran any test is assigned
// to the lane of the previous run with tests on the same branch and stage, or else of the next one.
// This lets a later passing run clear the failure.
std::vector<LaneKey> AssignLanes(std::span<const Run* const> runs);

}  // namespace testscope::analysis
