#include "collector/assertions/item_diff.h"

#include <gmock/gmock.h>

#include <string>
#include <vector>

namespace testscope::collector {
namespace {

using testing::ElementsAre;

// Returns the names of the fields that were modified or removed between `before` and `after`.
std::vector<std::string> GetModifiedFieldNames(const std::vector<Item>& before,
                                               const std::vector<Item>& after) {
  std::vector<std::string> names;
  for (const ItemDiff& diff :
       DiffItems(FilterByExporter("", before), FilterByExporter("", after))) {
    for (const FieldChange& change : diff.changes) {
      if (!IsAddition(change)) names.push_back(change.name);
    }
  }
  return names;
}

TEST(ItemDiff, DetectsExponentialHistogramBucketAndStartTimeChanges) {
  const auto make_items = [](const std::string& point) {
    const std::string request = R"({"resourceMetrics":[{"scopeMetrics":[{"metrics":[{"name":"h",)"
                                R"("exponentialHistogram":{"dataPoints":[)" +
                                point + "]}}]}]}]}";
    return ExtractItems(otlp::DecodeMetrics(request, otlp::Encoding::kJson).value());
  };
  const auto sent =
      make_items(R"({"startTimeUnixNano":1,"scale":3,"positive":{"bucketCounts":[1,2]}})");
  const auto received =
      make_items(R"({"startTimeUnixNano":2,"scale":2,"positive":{"bucketCounts":[3]}})");
  EXPECT_THAT(GetModifiedFieldNames(sent, received),
              ElementsAre("scale", "positive_buckets", "start_time"));
}

TEST(ItemDiff, DetectsEventTimestampChange) {
  const auto make_items = [](const std::string& time) {
    const std::string request = R"({"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"a",)"
                                R"("events":[{"name":"e","timeUnixNano":)" +
                                time + "}]}]}]}]}";
    return ExtractItems(
        otlp::DecodeTraces(request, otlp::Encoding::kJson, otlp::SpanIdPolicy::kOptional).value());
  };
  EXPECT_THAT(GetModifiedFieldNames(make_items("1"), make_items("2")), ElementsAre("events"));
}

}  // namespace
}  // namespace testscope::collector
