#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <vector>

#include "analysis/cache/duration_window.h"
#include "base/lru_cache.h"
#include "base/mutex.h"

namespace testscope::analysis {

// An LRU cache of DurationWindows. Consecutive requests usually cover almost the same runs, so a
// cached window can be updated incrementally. Thread-safe.
class TimingCache {
 public:
  // The windows use at most 25% of `digest_budget` bytes. A window whose digests exceed
  // `digest_budget` is not cached.
  explicit TimingCache(size_t digest_budget) : digest_budget_(digest_budget) {}

  // Returns the timings over `runs`, indexed by TestId. Each digest must be owned by a shared_ptr.
  std::vector<Timing> ComputeTimings(std::vector<const RunDigest*> runs, size_t id_limit);
  // Returns the timings over `first_runs`, over `second_runs` and over both, which is faster than
  // three calls of ComputeTimings. The lists must be disjoint.
  std::array<std::vector<Timing>, 3> ComputeSplitTimings(std::vector<const RunDigest*> first_runs,
                                                         std::vector<const RunDigest*> second_runs,
                                                         size_t id_limit);

  void Clear();
  size_t memory_bytes() const { return memory_bytes_; }

 private:
  struct WindowRuns;

  std::vector<Timing> ComputeWindowTimings(const WindowRuns& runs, size_t id_limit);
  // Returns a cached window that is cheap to update to `runs`, or else an empty one.
  DurationWindow TakeSimilarWindow(const WindowRuns& runs);
  // Returns the timings of `window`, and caches it if it is worth its memory.
  std::vector<Timing> FinishWindow(DurationWindow window, const WindowRuns& runs, size_t id_limit);

  const size_t digest_budget_;
  std::atomic<size_t> memory_bytes_ = 0;
  Mutex mutex_;
  // One report uses three windows.
  LruCache<DurationWindow> windows_ ABSL_GUARDED_BY(mutex_){/*max_entries=*/10};
};

}  // namespace testscope::analysis
