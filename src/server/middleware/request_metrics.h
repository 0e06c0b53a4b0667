#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>

#include "base/mutex.h"

namespace testscope::server {

// Collects request metrics for Prometheus. This class is thread-safe.
class RequestMetrics {
 public:
  // Records one request. `route` must come from the route table and never from client input.
  void RecordRequest(const std::string& route, int status, size_t body_bytes,
                     std::chrono::duration<double> elapsed);

  // Returns the metrics in the Prometheus text format.
  std::string FormatPrometheusText() const;

 private:
  static constexpr std::array kBucketSeconds = {0.005, 0.025, 0.1, 0.5, 2.5, 10.0};

  struct RouteTotals {
    std::map<int, int64_t> count_by_status;
    std::array<int64_t, kBucketSeconds.size()> bucket_counts{};
    int64_t request_count = 0;
    uint64_t body_bytes = 0;
    double total_seconds = 0;
  };

  mutable Mutex mutex_;
  std::map<std::string, RouteTotals> totals_by_route_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace testscope::server
