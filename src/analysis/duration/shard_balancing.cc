#include "analysis/duration/shard_balancing.h"

#include <algorithm>
#include <numeric>
#include <queue>

namespace testscope::analysis {
namespace {

struct ShardLoad {
  int64_t load = 0;
  std::vector<size_t> items;
};

// Applies the move or swap between the heaviest shard and another shard that best equalizes their
// loads. Returns false if none improves them.
bool RebalanceHeaviestShard(std::span<const int64_t> weights, std::vector<ShardLoad>& shards) {
  constexpr size_t kNoItem = SIZE_MAX;
  ShardLoad& heaviest = *std::ranges::max_element(shards, {}, &ShardLoad::load);
  int64_t best_gain = 0;
  ShardLoad* best_target = nullptr;
  std::pair<size_t, size_t> best_swap;
  for (ShardLoad& other : shards) {
    const int64_t load_difference = heaviest.load - other.load;
    if (load_difference / 2 <= best_gain) continue;
    for (const size_t outgoing_item : heaviest.items) {
      const auto evaluate_swap = [&](size_t incoming_item, int64_t moved_weight) {
        if (const int64_t gain = std::min(moved_weight, load_difference - moved_weight);
            gain > best_gain) {
          best_gain = gain;
          best_target = &other;
          best_swap = {outgoing_item, incoming_item};
        }
      };
      evaluate_swap(kNoItem, weights[outgoing_item]);
      for (const size_t incoming_item : other.items)
        evaluate_swap(incoming_item, weights[outgoing_item] - weights[incoming_item]);
    }
  }
  if (best_target == nullptr) return false;
  const auto move_item = [&](size_t item, ShardLoad& from, ShardLoad& to) {
    std::erase(from.items, item);
    to.items.push_back(item);
    from.load -= weights[item];
    to.load += weights[item];
  };
  move_item(best_swap.first, heaviest, *best_target);
  if (best_swap.second != kNoItem) move_item(best_swap.second, *best_target, heaviest);
  return true;
}

}  // namespace

std::vector<size_t> BalanceShards(std::span<const int64_t> weights, size_t shard_count) {
  std::vector<size_t> sorted_items(weights.size());
  std::iota(sorted_items.begin(), sorted_items.end(), 0);
  std::ranges::stable_sort(sorted_items, std::greater(),
                           [&](size_t item) { return weights[item]; });
  std::vector<ShardLoad> loads(shard_count);
  using LoadAndIndex = std::pair<int64_t, size_t>;
  std::priority_queue<LoadAndIndex, std::vector<LoadAndIndex>, std::greater<>> min_load_queue;
  for (size_t shard = 0; shard < shard_count; ++shard) min_load_queue.emplace(0, shard);
  for (const size_t item : sorted_items) {
    const size_t shard = min_load_queue.top().second;
    min_load_queue.pop();
    loads[shard].items.push_back(item);
    min_load_queue.emplace(loads[shard].load += weights[item], shard);
  }
  // With many files per shard, the greedy assignment is near optimal and the swap search would be
  // slow.
  constexpr size_t kMaxFilesPerShardForSwaps = 50;
  if (weights.size() <= shard_count * kMaxFilesPerShardForSwaps) {
    for (int round = 0; round < 200 && RebalanceHeaviestShard(weights, loads);) ++round;
  }
  std::vector<size_t> shard_by_item(weights.size());
  for (size_t shard = 0; shard < shard_count; ++shard) {
    for (const size_t item : loads[shard].items) shard_by_item[item] = shard;
  }
  return shard_by_item;
}

}  // namespace testscope::analysis
