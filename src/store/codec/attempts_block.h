#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/compress.h"
#include "base/error.h"
#include "model/failed_attempt.h"
#include "store/codec/stored_job.h"

// The attempts of one job row. docs/storage.md describes both versions of the layout. Decoding is
// safe for arbitrary input, and fails with kCorrupt if the input is invalid.
namespace testscope::store {

std::string EncodeAttempts(const std::vector<Attempt>& attempts,
                           CompressionGoal goal = CompressionGoal::kSize);
Result<std::vector<Attempt>> DecodeAttempts(std::string_view block);

// Selects attempts by their fingerprint. An empty function selects all.
using FingerprintFilter = std::function<bool(FingerprintId)>;

struct SelectedAttempts {
  std::vector<Attempt> attempts;
  std::vector<uint32_t> indexes;  // The index of each of `attempts` in the block.
};
// `filter` must not be empty.
Result<SelectedAttempts> DecodeSelectedAttempts(std::string_view block,
                                                const FingerprintFilter& filter);

// Returns whether DecodeFailedAttempts needs no more of a block than `prefix`.
bool ContainsFailedAttempts(std::string_view prefix);
// Returns the failed and flaky attempts of a block, or of such a prefix.
Result<std::vector<FailedAttempt>> DecodeFailedAttempts(std::string_view block);

}  // namespace testscope::store
