#include "server/middleware/request_metrics.h"

#include "base/format.h"

namespace testscope::server {

void RequestMetrics::RecordRequest(const std::string& route, int status, size_t body_bytes,
                                   std::chrono::duration<double> elapsed) {
  const MutexLock lock(mutex_);
  RouteTotals& totals = totals_by_route_[route];
  ++totals.request_count;
  ++totals.count_by_status[status];
  totals.body_bytes += body_bytes;
  totals.total_seconds += elapsed.count();
  for (size_t i = 0; i < kBucketSeconds.size(); ++i) {
    if (elapsed.count() <= kBucketSeconds[i]) ++totals.bucket_counts[i];
  }
}

std::string RequestMetrics::FormatPrometheusText() const {
  std::string count_lines =
      "# HELP testscope_requests_total Requests handled, over HTTP and gRPC.\n"
      "# TYPE testscope_requests_total counter\n";
  std::string byte_lines =
      "# HELP testscope_request_bytes_total Bytes of request bodies, once decompressed.\n"
      "# TYPE testscope_request_bytes_total counter\n";
  std::string duration_lines =
      "# HELP testscope_request_duration_seconds Time from a complete request to its response.\n"
      "# TYPE testscope_request_duration_seconds histogram\n";
  const MutexLock lock(mutex_);
  for (const auto& [route, totals] : totals_by_route_) {
    const std::string label = Format("route=\"{}\"", route);
    const auto add_duration_line = [&](std::string_view suffix, std::string_view extra_labels,
                                       auto value) {
      duration_lines += Format("testscope_request_duration_seconds_{}{{{}{}}} {}\n", suffix, label,
                               extra_labels, value);
    };
    for (const auto& [status, count] : totals.count_by_status) {
      count_lines +=
          Format("testscope_requests_total{{{},status=\"{}\"}} {}\n", label, status, count);
    }
    byte_lines += Format("testscope_request_bytes_total{{{}}} {}\n", label, totals.body_bytes);
    for (size_t i = 0; i < kBucketSeconds.size(); ++i) {
      add_duration_line("bucket", Format(",le=\"{}\"", kBucketSeconds[i]), totals.bucket_counts[i]);
    }
    add_duration_line("bucket", ",le=\"+Inf\"", totals.request_count);
    add_duration_line("sum", "", totals.total_seconds);
    add_duration_line("count", "", totals.request_count);
  }
  return count_lines + byte_lines + duration_lines;
}

}  // namespace testscope::server
