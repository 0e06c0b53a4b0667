#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/format.h"
#include "base/json.h"
#include "base/system.h"
#include "base/text.h"
#include "otlp/logs.h"
#include "otlp/metrics.h"
#include "otlp/traces.h"

namespace testscope::otlp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kTraceIdHex = "0102030405060708090a0b0c0d0e0f10";

std::string FormatAttributes(Attributes attributes) { return ToText(Value{attributes}); }

class Samples : public testing::TestWithParam<Encoding> {
 protected:
  static std::string ReadSampleBody(std::string_view signal) {
    return *ReadFile(Format("tests/unit/otlp/samples/{}.{}", signal,
                            GetParam() == Encoding::kJson ? "json" : "pb"));
  }
};
INSTANTIATE_TEST_SUITE_P(, Samples, testing::Values(Encoding::kJson, Encoding::kProtobuf));

TEST_P(Samples, DecodesTraces) {
  const Traces traces = *DecodeTraces(ReadSampleBody("traces"), GetParam());
  ASSERT_EQ(traces.spans.size(), 1) << traces.rejected.message;
  const Span& span = traces.spans[0];
  EXPECT_EQ(FormatAttributes(traces.resources.at(span.resource).attributes),
            R"({"service.name":"shop"})");
  EXPECT_EQ(traces.resources[0].schema_url, "resource-schema");
  const Scope& scope = traces.scopes.at(span.scope);
  EXPECT_THAT((std::vector{scope.name, scope.version, scope.schema_url}),
              ElementsAre("lib", "1.2", "scope-schema"));
  EXPECT_EQ(FormatAttributes(scope.attributes), R"({"a":"b"})");

  EXPECT_EQ(ToHex(span.trace_id.view()), kTraceIdHex);
  EXPECT_EQ(span.span_id, 0x1112131415161718);
  EXPECT_EQ(span.parent_span_id, 0x2122232425262728);
  EXPECT_EQ(span.name, "größe \"1\"\n");
  EXPECT_EQ(span.trace_state, "k=v");
  EXPECT_EQ(span.kind, SpanKind::kClient);
  EXPECT_EQ(span.start_ns, 1700000000000000001);
  EXPECT_EQ(span.end_ns, 1700000000000000002);
  EXPECT_EQ(span.status, StatusCode::kError);
  EXPECT_EQ(span.status_message, "boom");
  EXPECT_EQ(FormatAttributes(span.attributes),
            R"({"text":"x","flag":true,"int":-9007199254740993,"real":2.5,"bytes":"AP8=",)"
            R"("list":[1,["in"],null],"map":{"inner":{"a":"b"},"zero":0}})");
  ASSERT_EQ(span.events.size(), 1);
  EXPECT_EQ(span.events[0].time_ns, 7);
  EXPECT_EQ(span.events[0].name, "exception");
  EXPECT_EQ(FormatAttributes(span.events[0].attributes), R"({"a":"b"})");
  ASSERT_EQ(span.links.size(), 1);
  EXPECT_EQ(span.links[0].trace_id, span.trace_id);
  EXPECT_EQ(span.links[0].span_id, 0x3132333435363738);
  EXPECT_EQ(FormatAttributes(span.links[0].attributes), R"({"a":"b"})");
}

TEST_P(Samples, DecodesLogs) {
  const Logs logs = *DecodeLogs(ReadSampleBody("logs"), GetParam());
  ASSERT_EQ(logs.records.size(), 1) << logs.rejected.message;
  const LogRecord& record = logs.records[0];
  EXPECT_EQ(Format("{} {} {} {} {} {} {} {:x}", record.time_ns, record.observed_time_ns,
                   record.severity_number, record.severity_text, record.event_name,
                   ToText(record.body), FormatAttributes(record.attributes), record.span_id),
            R"(1 2 17 ERROR event hello {"a":"b"} 1112131415161718)");
  EXPECT_EQ(ToHex(record.trace_id.view()), kTraceIdHex);
}

TEST_P(Samples, DecodesMetrics) {
  const Metrics decoded = *DecodeMetrics(ReadSampleBody("metrics"), GetParam());
  std::vector<std::string> metric_summaries;
  for (const Metric& metric : decoded.metrics) {
    ASSERT_EQ(metric.points.size(), 1);
    const DataPoint& point = metric.points[0];
    EXPECT_EQ(Format("{} {} {}", FormatAttributes(point.attributes), point.start_ns, point.time_ns),
              R"({"a":"b"} 1 2)");
    metric_summaries.push_back(Format("{} {} {} {} [{}] {} {} {} {}", metric.name, int(metric.type),
                                      int(metric.temporality), metric.monotonic,
                                      ToText(point.value), point.count, point.sum.value_or(0),
                                      point.min.value_or(0), point.max.value_or(0)));
  }
  ASSERT_THAT(
      metric_summaries,
      ElementsAre("gauge 1 0 false [1.5] 0 0 0 0", "sum 2 2 true [-3] 0 0 0 0",
                  "histogram 3 1 false [] 3 4.5 0.25 3.5",
                  "exponential 4 1 false [] 3 4.5 0.25 3.5", "summary 5 0 false [] 3 4.5 0 0"));
  EXPECT_EQ(decoded.metrics[0].description, "about");
  EXPECT_EQ(decoded.metrics[0].unit, "ms");
  const DataPoint& histogram = decoded.metrics[2].points[0];
  EXPECT_THAT(std::vector(histogram.bucket_counts.begin(), histogram.bucket_counts.end()),
              ElementsAre(1, 2));
  EXPECT_THAT(std::vector(histogram.explicit_bounds.begin(), histogram.explicit_bounds.end()),
              ElementsAre(0.5));
  const DataPoint& exponential = decoded.metrics[3].points[0];
  EXPECT_EQ(exponential.scale, -1);
  EXPECT_EQ(exponential.positive.offset, 1);
  EXPECT_THAT(std::vector(exponential.positive.counts.begin(), exponential.positive.counts.end()),
              ElementsAre(3));
  const List<Quantile> quantiles = decoded.metrics[4].points[0].quantiles;
  ASSERT_EQ(quantiles.size(), 1);
  EXPECT_EQ(std::pair(quantiles[0].quantile, quantiles[0].value), std::pair(0.5, 1.25));
}

TEST_P(Samples, RejectsEveryTruncatedBody) {
  std::string body = ReadSampleBody("traces");
  if (GetParam() == Encoding::kJson) body = Trim(body);
  for (size_t size = 1; size < body.size(); ++size) {
    EXPECT_FALSE(DecodeTraces(body.substr(0, size), GetParam())) << size;
  }
}

// Decodes a request with two spans: one with the extra JSON `members`, followed by a valid one.
Result<Traces> DecodeSpanWith(std::string_view members) {
  return DecodeTraces(Format(R"({{"resourceSpans":[{{"scopeSpans":[{{"spans":[)"
                             R"({{"traceId":"{0}","spanId":"00000000000000AB",{1} }},)"
                             R"({{"traceId":"{0}","spanId":"0000000000000002"}}]}}]}}]}})",
                             kTraceIdHex, members),
                      Encoding::kJson);
}

TEST(OtlpJson, AcceptsEncodingVariantsOfRealExporters) {
  const Traces traces = *DecodeSpanWith(
      R"("startTimeUnixNano" : 1700000000000000001 , "endTimeUnixNano":1.7e18, "parentSpanId":"",
         "status":null, "future":{"name":[1,{"name":"no"}]}, "kind":99,
         "name":"cut \ud83d, whole \ud83d\ude00, literal \\ud83d"  ,
         "attributes":[{"value":{"doubleValue":"-Infinity"},"key":"low"}])");
  ASSERT_EQ(traces.spans.size(), 2) << traces.rejected.message;
  const Span& span = traces.spans[0];
  EXPECT_EQ(span.span_id, 0xab);
  EXPECT_EQ(span.start_ns, 1700000000000000001);
  EXPECT_EQ(span.end_ns, 1700000000000000000);
  EXPECT_EQ(span.kind, SpanKind::kUnspecified);
  EXPECT_EQ(span.name, "cut \uFFFD, whole 😀, literal \\ud83d");
  EXPECT_EQ(ToText(*FindAttributeValue(span.attributes, "low")), "-inf");
}

TEST(OtlpJson, InvalidFieldRejectsOnlyItsSpan) {
  std::string nested_value = "{}";
  for (int i = 0; i < 200; ++i)
    nested_value = R"({"arrayValue":{"values":[)" + nested_value + "]}}";
  for (const auto& [members, expected_error] : std::vector<std::pair<std::string, std::string>>{
           {R"("parentSpanId":"ERITFBUWFxg=")", "parentSpanId must be 16 hex digits"},
           {R"("parentSpanId":"000000000000000g")", "parentSpanId must be 16 hex digits"},
           {R"("kind":"SPAN_KIND_SERVER")", "kind must be a 64-bit integer"},
           {R"("endTimeUnixNano":-1)", "endTimeUnixNano must be a 64-bit integer"},
           {R"("endTimeUnixNano":{"low":1,"high":2})", "endTimeUnixNano must be a 64-bit integer"},
           {R"("name":["a"])", "name must be a string"},
           {R"("attributes":{"a":"b"})", "attributes must be an array"},
           {R"("attributes":[{"key":"a","value":"b"}])", "value must be an object"},
           {R"("attributes":[{"value":)" + nested_value + "}]", "values is nested too deeply"},
       }) {
    const Result<Traces> traces = DecodeSpanWith(members);
    ASSERT_TRUE(traces) << traces.error().message;
    ASSERT_EQ(traces->spans.size(), 1) << members;
    EXPECT_EQ(traces->spans[0].span_id, 2);
    EXPECT_EQ(traces->rejected.count, 1);
    EXPECT_EQ(traces->rejected.message,
              "resourceSpans[0].scopeSpans[0].spans[0]: " + expected_error);
  }
}

TEST(OtlpJson, ReportsWhyNoSpansWereDecoded) {
  EXPECT_THAT(DecodeTraces(R"({"resource_spans":[{}]})", Encoding::kJson)->rejected.message,
              HasSubstr("no \"resourceSpans\" field"));
  EXPECT_THAT(DecodeTraces(R"({"resourceSpans":7})", Encoding::kJson).error().message,
              HasSubstr("resourceSpans must be an array"));
  EXPECT_THAT(DecodeSpanWith(R"("name" "x")").error().message, HasSubstr("near byte"));
  EXPECT_EQ(DecodeTraces("\xEF\xBB\xBF{}\r\n", Encoding::kJson)->rejected.message, "");
}

RC_GTEST_PROP(OtlpJson, RoundTripsValues, (int64_t int_value, double double_value)) {
  const auto text = *rc::gen::container<std::string>(rc::gen::inRange<char>(0, 127));
  const Traces traces = *DecodeSpanWith(Format(
      R"("name":{},"attributes":[{{"value":{{"intValue":{}}}}},{{"value":{{"doubleValue":{}}}}}])",
      SerializeJson(json::value(text)), int_value, double_value));
  RC_ASSERT(std::string(traces.spans.at(0).name) == text);
  RC_ASSERT(*traces.spans[0].attributes[0].value.GetIf<int64_t>() == int_value);
  RC_ASSERT(*traces.spans[0].attributes[1].value.GetIf<double>() == double_value);
}

}  // namespace
}  // namespace testscope::otlp
