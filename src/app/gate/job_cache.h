#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "analysis/gate/input.h"
#include "base/lru_cache.h"
#include "base/mutex.h"

namespace testscope::app {

// Caches the jobs of one project's large runs without their failures, because each gate compares
// its commit with the same few earlier ones. This class is thread-safe.
class JobCache {
 public:
  // Everything that the cached jobs are derived from, so an entry cannot be stale.
  struct Key {
    std::pair<uint64_t, uint64_t> jobs_hash;  // See store::HashRunJobs.
    int64_t links_revision = 0;

    bool operator==(const Key&) const = default;
  };

  // Returns the jobs for `key`, which then point to `run`.
  std::optional<analysis::Jobs> Find(const Key& key, const Run& run);
  void Insert(const Key& key, const analysis::Jobs& jobs);

 private:
  struct CachedJobs {
    Key key;
    analysis::Jobs jobs;
    size_t memory_bytes = 0;
  };

  Mutex mutex_;
  LruCache<CachedJobs> entries_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace testscope::app
