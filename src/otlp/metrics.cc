#include "otlp/metrics.h"

#include <protozero/varint.hpp>

#include <functional>

#include "otlp/decoder.h"

namespace testscope::otlp {
namespace {

template <class T>
T ReadNumber(Decoder& decoder) {
  T number = 0;
  decoder.ReadInto(&number);
  return number;
}

Attributes ReadExemplar(Decoder& decoder) {
  Decoder::AttributeListBuilder attributes(decoder);
  decoder.ReadFields(Field{7, "filteredAttributes", Repeated{[&] { attributes.ReadAttribute(); }}});
  return attributes.Build();
}

DataPoint ReadNumberPoint(Decoder& decoder) {
  DataPoint point;
  std::vector<Attributes> exemplar_stack;
  Decoder::AttributeListBuilder attributes(decoder);
  Decoder::ListBuilder exemplars(decoder, exemplar_stack);
  decoder.ReadFields(
      Field{7, "attributes", Repeated{[&] { attributes.ReadAttribute(); }}},
      Field{5, "exemplars", Repeated{[&] { exemplars.Add(ReadExemplar(decoder)); }}},
      Field{2, "startTimeUnixNano", &point.start_ns}, Field{3, "timeUnixNano", &point.time_ns},
      Field{4, "asDouble", Message{[&] { point.value.data = ReadNumber<double>(decoder); }}},
      Field{6, "asInt", Message{[&] { point.value.data = ReadNumber<int64_t>(decoder); }}});
  point.attributes = attributes.Build();
  point.exemplars = exemplars.Build();
  return point;
}

DataPoint ReadHistogramPoint(Decoder& decoder) {
  DataPoint point;
  std::vector<uint64_t> count_stack;
  std::vector<double> bound_stack;
  std::vector<Attributes> exemplar_stack;
  Decoder::AttributeListBuilder attributes(decoder);
  Decoder::ListBuilder exemplars(decoder, exemplar_stack);
  Decoder::ListBuilder counts(decoder, count_stack);
  Decoder::ListBuilder bounds(decoder, bound_stack);
  decoder.ReadFields(
      Field{9, "attributes", Repeated{[&] { attributes.ReadAttribute(); }}},
      Field{8, "exemplars", Repeated{[&] { exemplars.Add(ReadExemplar(decoder)); }}},
      Field{2, "startTimeUnixNano", &point.start_ns}, Field{3, "timeUnixNano", &point.time_ns},
      Field{4, "count", &point.count}, Field{5, "sum", &point.sum},
      Field{6, "bucketCounts", RepeatedFixed64{[&] { counts.Add(ReadNumber<uint64_t>(decoder)); }}},
      Field{7, "explicitBounds", RepeatedFixed64{[&] { bounds.Add(ReadNumber<double>(decoder)); }}},
      Field{11, "min", &point.min}, Field{12, "max", &point.max});
  point.attributes = attributes.Build();
  point.bucket_counts = counts.Build();
  point.explicit_bounds = bounds.Build();
  point.exemplars = exemplars.Build();
  return point;
}

int64_t ReadSint32(Decoder& decoder, Encoding encoding) {
  if (encoding == Encoding::kJson) return ReadNumber<int64_t>(decoder);
  return protozero::decode_zigzag32(static_cast<uint32_t>(ReadNumber<uint64_t>(decoder)));
}

// Appends one JSON array element, or all values of one packed protobuf field, to `numbers`.
void ReadVarints(Decoder& decoder, Encoding encoding, Decoder::ListBuilder<uint64_t>& numbers) {
  if (encoding == Encoding::kJson) return numbers.Add(ReadNumber<uint64_t>(decoder));
  std::string_view packed;
  decoder.ReadInto(&packed);
  const char* const end = packed.data() + packed.size();
  for (const char* position = packed.data(); position != end;)
    numbers.Add(protozero::decode_varint(&position, end));
}

ExponentialBuckets ReadBuckets(Decoder& decoder, Encoding encoding) {
  ExponentialBuckets buckets;
  std::vector<uint64_t> count_stack;
  Decoder::ListBuilder counts(decoder, count_stack);
  decoder.ReadFields(
      Field{1, "offset", Message{[&] { buckets.offset = ReadSint32(decoder, encoding); }}},
      Field{2, "bucketCounts", Repeated{[&] { ReadVarints(decoder, encoding, counts); }}});
  buckets.counts = counts.Build();
  return buckets;
}

DataPoint ReadExponentialPoint(Decoder& decoder, Encoding encoding) {
  DataPoint point;
  std::vector<Attributes> exemplar_stack;
  Decoder::AttributeListBuilder attributes(decoder);
  Decoder::ListBuilder exemplars(decoder, exemplar_stack);
  decoder.ReadFields(
      Field{1, "attributes", Repeated{[&] { attributes.ReadAttribute(); }}},
      Field{11, "exemplars", Repeated{[&] { exemplars.Add(ReadExemplar(decoder)); }}},
      Field{2, "startTimeUnixNano", &point.start_ns}, Field{3, "timeUnixNano", &point.time_ns},
      Field{4, "count", &point.count}, Field{5, "sum", &point.sum},
      Field{6, "scale", Message{[&] { point.scale = ReadSint32(decoder, encoding); }}},
      Field{7, "zeroCount", &point.zero_count},
      Field{8, "positive", Message{[&] { point.positive = ReadBuckets(decoder, encoding); }}},
      Field{9, "negative", Message{[&] { point.negative = ReadBuckets(decoder, encoding); }}},
      Field{12, "min", &point.min}, Field{13, "max", &point.max},
      Field{14, "zeroThreshold", &point.zero_threshold});
  point.attributes = attributes.Build();
  point.exemplars = exemplars.Build();
  return point;
}

Quantile ReadQuantile(Decoder& decoder) {
  Quantile quantile;
  decoder.ReadFields(Field{1, "quantile", &quantile.quantile}, Field{2, "value", &quantile.value});
  return quantile;
}

DataPoint ReadSummaryPoint(Decoder& decoder) {
  DataPoint point{.sum = 0};
  std::vector<Quantile> quantile_stack;
  Decoder::AttributeListBuilder attributes(decoder);
  Decoder::ListBuilder quantiles(decoder, quantile_stack);
  decoder.ReadFields(
      Field{7, "attributes", Repeated{[&] { attributes.ReadAttribute(); }}},
      Field{2, "startTimeUnixNano", &point.start_ns}, Field{3, "timeUnixNano", &point.time_ns},
      Field{4, "count", &point.count}, Field{5, "sum", &point.sum},
      Field{6, "quantileValues", Repeated{[&] { quantiles.Add(ReadQuantile(decoder)); }}});
  point.attributes = attributes.Build();
  point.quantiles = quantiles.Build();
  return point;
}

}  // namespace

Result<Metrics> DecodeMetrics(std::string body, Encoding encoding) {
  Metrics metrics;
  std::vector<DataPoint> point_stack;
  const auto read_exponential = [encoding](Decoder& decoder) {
    return ReadExponentialPoint(decoder, encoding);
  };
  const auto read_metric = [&](Decoder& decoder) {
    Metric metric;
    Decoder::AttributeListBuilder metadata(decoder);
    // All five metric data types use the same field numbers.
    const auto make_data_reader = [&](MetricType type,
                                      const std::function<DataPoint(Decoder&)>& read_point) {
      return [&, type, read_point] {
        int64_t temporality = 0;
        Decoder::ListBuilder points(decoder, point_stack);
        decoder.ReadFields(
            Field{1, "dataPoints", Repeated{[&] { points.Add(read_point(decoder)); }}},
            Field{2, "aggregationTemporality", &temporality},
            Field{3, "isMonotonic", &metric.monotonic});
        metric.type = type;
        metric.temporality = ToEnum(temporality, Temporality::kCumulative);
        metric.points = points.Build();
      };
    };
    decoder.ReadFields(
        Field{1, "name", &metric.name}, Field{2, "description", &metric.description},
        Field{3, "unit", &metric.unit},
        Field{5, "gauge", Message{make_data_reader(MetricType::kGauge, ReadNumberPoint)}},
        Field{7, "sum", Message{make_data_reader(MetricType::kSum, ReadNumberPoint)}},
        Field{9, "histogram",
              Message{make_data_reader(MetricType::kHistogram, ReadHistogramPoint)}},
        Field{10, "exponentialHistogram",
              Message{make_data_reader(MetricType::kExponentialHistogram, read_exponential)}},
        Field{11, "summary", Message{make_data_reader(MetricType::kSummary, ReadSummaryPoint)}},
        Field{12, "metadata", Repeated{[&] { metadata.ReadAttribute(); }}});
    metric.metadata = metadata.Build();
    decoder.FinishItem(metric, metrics.metrics, metric.name);
  };
  TRY(Decoder::DecodeRequest(std::move(body), encoding,
                             {"resourceMetrics", "scopeMetrics", "metrics"}, metrics, read_metric));
  return metrics;
}

}  // namespace testscope::otlp
