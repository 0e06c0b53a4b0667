#include "app/auth/rate_limiter.h"

namespace testscope::app {

std::optional<std::chrono::seconds> RateLimiter::TryAcquire(const std::string& key, Instant now) {
  constexpr auto kWindow = std::chrono::minutes(1);
  const MutexLock lock(mutex_);
  if (now < window_start_ || now >= window_start_ + kWindow) {
    window_start_ = now;
    request_counts_.clear();
  }
  int64_t& request_count = request_counts_[key];
  if (request_count >= limit_)
    return std::chrono::ceil<std::chrono::seconds>(window_start_ + kWindow - now);
  ++request_count;
  return std::nullopt;
}

void RateLimiter::Refund(const std::string& key) {
  const MutexLock lock(mutex_);
  if (const auto entry = request_counts_.find(key); entry != request_counts_.end()) --entry->second;
}

}  // namespace testscope::app
