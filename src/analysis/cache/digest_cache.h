#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "analysis/cache/failure_mode_cache.h"
#include "analysis/cache/run_version.h"
#include "analysis/cache/timing_cache.h"
#include "analysis/core/digest.h"
#include "analysis/ownership/codeowners.h"
#include "base/error.h"
#include "base/mutex.h"
#include "model/history.h"

namespace testscope::analysis {

// The digests of a list of runs. They share one owner, which is much cheaper than one shared_ptr
// per digest.
struct Digests {
  std::vector<const RunDigest*> by_run_index;
  // Keeps the digests valid after eviction or destruction of the cache.
  std::shared_ptr<const void> owner;
};

// Caches the digests of one project's runs, so that an analysis reads only runs that are new,
// modified or contain relinked tests. Thread-safe.
class DigestCache : public std::enable_shared_from_this<DigestCache> {
 public:
  // Evicts the oldest runs when the digests exceed `budget_bytes`. The timing cache uses up to 25%
  // in addition, and the failure mode cache up to 12.5%.
  explicit DigestCache(size_t budget_bytes)
      : budget_bytes_(budget_bytes),
        timings_(std::make_shared<TimingCache>(budget_bytes)),
        failure_modes_(std::make_shared<FailureModeCache>(budget_bytes / 8)) {}

  ~DigestCache();

  // Returns one digest for each of `runs`, which must belong to `history`.
  Result<Digests> Load(const History& history, std::span<const Run* const> runs);

  const std::shared_ptr<TimingCache>& timings() const { return timings_; }
  const std::shared_ptr<FailureModeCache>& failure_modes() const { return failure_modes_; }
  CodeownersCache& codeowners() { return codeowners_; }
  size_t memory_bytes() const {
    return memory_bytes_ + timings_->memory_bytes() + failure_modes_->memory_bytes();
  }

 private:
  struct CacheEntry {
    RunVersion version;
    std::shared_ptr<const RunDigest> digest;
  };

  // The entries of consecutive run ids are adjacent, because they are mostly read in that order.
  static constexpr size_t kRunsPerPage = 64;
  using Page = std::array<std::optional<CacheEntry>, kRunsPerPage>;

  // The digests evicted during one Load call. Each list owns its successors, so the holder of one
  // list keeps alive every digest that was cached during that Load and evicted since.
  struct EvictionList {
    std::vector<std::shared_ptr<const RunDigest>> digests;
    std::shared_ptr<EvictionList> next_list;
  };

  // Returns the entry of `run`, or null if there is none.
  const CacheEntry* FindEntry(RunId run) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  std::vector<std::pair<RunId, const CacheEntry*>> ListEntries() const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void EvictRun(RunId run) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void EvictRelinkedRuns(const Catalog& catalog) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void EvictToBudget() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const size_t budget_bytes_;
  const std::shared_ptr<TimingCache> timings_;
  const std::shared_ptr<FailureModeCache> failure_modes_;
  CodeownersCache codeowners_;
  std::atomic<size_t> memory_bytes_ = 0;
  Mutex mutex_;
  absl::flat_hash_map<size_t, std::unique_ptr<Page>> pages_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<EvictionList> evicted_ ABSL_GUARDED_BY(mutex_) = std::make_shared<EvictionList>();
  // The links with which the cached digests were built, and the test of each linked fingerprint.
  std::vector<Link> links_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<FingerprintId, TestId> test_by_fingerprint_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace testscope::analysis
