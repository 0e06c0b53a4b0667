#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace testscope::analysis {

// Assigns each of `weights` to a zero-based shard index, aiming to minimize the maximum shard load.
// The result is deterministic.
std::vector<size_t> BalanceShards(std::span<const int64_t> weights, size_t shard_count);

}  // namespace testscope::analysis
