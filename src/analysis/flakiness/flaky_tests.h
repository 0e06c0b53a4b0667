#pragma once

#include "analysis/core/context.h"
#include "analysis/flakiness/flaky_cost.h"
#include "analysis/flakiness/flaky_list.h"

namespace testscope::analysis {

// Returns the flaky and broken tests with their evidence. The flaky tests are sorted by id and have
// no costs until RankByCost is called.
FlakyList ListFlakyTests(const Context& context);
// Sets the cost of each of `items` and sorts them by it. `costs` must be those of the current
// period.
void RankByCost(const FlakyCosts& costs, std::vector<FlakyTest>& items);

// Returns every test with a failed attempt in either period, whether or not it is classified as
// flaky, sorted by descending flake rate.
std::vector<RatedTest> RankByFlakeRate(const Context& context);

}  // namespace testscope::analysis
