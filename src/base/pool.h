#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "base/mutex.h"

namespace testscope {

// Keeps idle objects that are expensive to create, such as connections. This class is thread-safe.
template <class T>
class Pool {
 public:
  explicit Pool(size_t max_idle_count) : max_idle_count_(max_idle_count) {}

  // Returns the most recently released object, or null if none is idle.
  std::unique_ptr<T> TakeIdle() {
    const MutexLock lock(mutex_);
    if (idle_.empty()) return nullptr;
    std::unique_ptr<T> object = std::move(idle_.back());
    idle_.pop_back();
    return object;
  }

  // Keeps `object` for reuse, or destroys it if the pool is full.
  void Release(std::unique_ptr<T> object) {
    const MutexLock lock(mutex_);
    if (idle_.size() < max_idle_count_) idle_.push_back(std::move(object));
  }

 private:
  const size_t max_idle_count_;
  Mutex mutex_;
  std::vector<std::unique_ptr<T>> idle_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace testscope
