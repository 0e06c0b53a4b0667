#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "otlp/common.h"

namespace testscope::otlp {

enum class MetricType : uint8_t {
  kEmpty,
  kGauge,
  kSum,
  kHistogram,
  kExponentialHistogram,
  kSummary,
};
enum class Temporality : uint8_t { kUnspecified, kDelta, kCumulative };

struct Quantile {
  double quantile = 0;
  double value = 0;
};

struct ExponentialBuckets {
  int64_t offset = 0;
  List<uint64_t> counts;
};

struct DataPoint {
  Attributes attributes;
  uint64_t start_ns = 0;
  uint64_t time_ns = 0;
  List<Attributes> exemplars;  // The filtered attributes of each exemplar.
  Value value;                 // For a gauge or sum: int64_t or double.
  // These fields apply to explicit histograms, exponential histograms and summaries.
  uint64_t count = 0;
  std::optional<double> sum;
  std::optional<double> min;
  std::optional<double> max;
  // These fields apply to explicit histograms.
  List<uint64_t> bucket_counts;
  List<double> explicit_bounds;
  // These fields apply to exponential histograms.
  int64_t scale = 0;
  uint64_t zero_count = 0;
  double zero_threshold = 0;
  ExponentialBuckets positive;
  ExponentialBuckets negative;
  // This field applies to summaries.
  List<Quantile> quantiles;
};

struct Metric {
  uint32_t resource = 0;
  uint32_t scope = 0;
  std::string_view name;
  std::string_view description;
  std::string_view unit;
  Attributes metadata;
  MetricType type = MetricType::kEmpty;
  Temporality temporality = Temporality::kUnspecified;
  bool monotonic = false;
  List<DataPoint> points;
};

struct Metrics : Batch {
  std::vector<Metric> metrics;
};

// Decodes an ExportMetricsServiceRequest. Invalid metrics are skipped and counted in `rejected`.
Result<Metrics> DecodeMetrics(std::string body, Encoding encoding);

}  // namespace testscope::otlp
