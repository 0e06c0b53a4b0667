#include "analysis/duration/shard_balancing.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace testscope::analysis {
namespace {

int64_t GetMaxShardLoad(const std::vector<int64_t>& weights,
                        const std::vector<size_t>& shard_by_item) {
  std::vector<int64_t> loads(3);
  for (size_t i = 0; i < weights.size(); ++i) loads.at(shard_by_item.at(i)) += weights[i];
  return std::ranges::max(loads);
}

int64_t FindOptimalMaxLoad(const std::vector<int64_t>& weights,
                           std::vector<size_t> assignment = {}) {
  if (assignment.size() == weights.size()) return GetMaxShardLoad(weights, assignment);
  int64_t best_load = INT64_MAX;
  for (assignment.push_back(0); assignment.back() < 3; ++assignment.back()) {
    best_load = std::min(best_load, FindOptimalMaxLoad(weights, assignment));
  }
  return best_load;
}

TEST(BalanceShards, ImprovesOnGreedyAssignment) {
  const std::vector<int64_t> weights{5, 5, 4, 4, 3, 3, 3};
  EXPECT_EQ(GetMaxShardLoad(weights, BalanceShards(weights, 3)), 9);
}

TEST(BalanceShards, IsWithinFivePercentOfOptimum) {
  std::mt19937 rng(1);
  for (int trial = 0; trial < 40; ++trial) {
    std::vector<int64_t> weights(rng() % 9);
    for (int64_t& weight : weights) weight = 1 + rng() % 1000;
    EXPECT_LE(GetMaxShardLoad(weights, BalanceShards(weights, 3)),
              FindOptimalMaxLoad(weights) * 1.05);
  }
}

}  // namespace
}  // namespace testscope::analysis
