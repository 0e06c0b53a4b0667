#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/mutex.h"
#include "base/time.h"

namespace testscope::app {

// Limits each key to `requests_per_minute` requests in a fixed one-minute window. This class is
// thread-safe.
class RateLimiter {
 public:
  explicit RateLimiter(int64_t requests_per_minute) : limit_(requests_per_minute) {}

  // Counts one request for `key` and returns nullopt, or returns the retry delay if `key` has
  // reached the limit.
  std::optional<std::chrono::seconds> TryAcquire(const std::string& key, Instant now);
  void Refund(const std::string& key);

 private:
  int64_t limit_;
  Mutex mutex_;
  Instant window_start_ ABSL_GUARDED_BY(mutex_);
  std::unordered_map<std::string, int64_t> request_counts_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace testscope::app
