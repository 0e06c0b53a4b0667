#pragma once

#include <absl/container/flat_hash_map.h>

#include <atomic>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "analysis/cache/run_version.h"
#include "analysis/failures/failure_mode.h"
#include "base/mutex.h"
#include "model/history.h"

namespace testscope::analysis {

using SharedFailureMode = std::shared_ptr<const FailureMode>;

// Caches the failed attempts of one project's runs and the modes of its stored failures. It is
// emptied when it exceeds `budget_bytes`. This class is thread-safe.
class FailureModeCache {
 public:
  using Attempts = std::shared_ptr<const std::vector<FailedAttempt>>;

  explicit FailureModeCache(size_t budget_bytes) : budget_bytes_(budget_bytes) {}

  // Returns the failed attempts of each of `runs`, which must be distinct.
  Result<std::vector<Attempts>> LoadFailedAttempts(const History& history,
                                                   std::span<const Run* const> runs);
  // Returns the mode of each of `attempts`.
  Result<std::vector<SharedFailureMode>> LoadModes(const History& history,
                                                   std::span<const FailedAttempt* const> attempts);
  Result<SharedFailureMode> LoadMode(const History& history, const FailedAttempt& attempt);

  size_t memory_bytes() const { return memory_bytes_; }

 private:
  // A mode also depends on the test's name, which locates the test's frames in the stack.
  using ModeKey = std::pair<int64_t, FingerprintId>;

  Result<std::vector<SharedFailureMode>> DeriveModes(const History& history,
                                                     std::span<const ModeKey> keys);
  void ReserveBytes(size_t byte_count) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const size_t budget_bytes_;
  std::atomic<size_t> memory_bytes_ = 0;
  Mutex mutex_;
  absl::flat_hash_map<RunId, std::pair<RunVersion, Attempts>> attempts_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<ModeKey, SharedFailureMode> modes_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace testscope::analysis
