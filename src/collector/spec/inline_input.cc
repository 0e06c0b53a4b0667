#include "collector/spec/inline_input.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>

#include "base/format.h"
#include "base/hash.h"
#include "base/text.h"
#include "collector/assertions/item.h"

namespace testscope::collector {
namespace {

json::array ToOtlpAttributes(const json::object& map);

Value ToOtlpDouble(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  return number;
}

Value ToOtlpValue(const Value& value) {
  json::object out;
  if (value.is_string()) out["stringValue"] = value;
  if (value.is_bool()) out["boolValue"] = value;
  if (value.is_int64()) out["intValue"] = std::to_string(value.get_int64());
  if (value.is_double()) out["doubleValue"] = ToOtlpDouble(value.get_double());
  if (value.is_array()) {
    out["arrayValue"] = json::object{{"values", ToJsonArray(value.get_array(), ToOtlpValue)}};
  }
  if (value.is_object()) {
    out["kvlistValue"] = json::object{{"values", ToOtlpAttributes(value.get_object())}};
  }
  return out;
}

json::array ToOtlpAttributes(const json::object& map) {
  return ToJsonArray(map, [](const json::key_value_pair& pair) {
    return json::object{{"key", pair.key()}, {"value", ToOtlpValue(pair.value())}};
  });
}

json::array ReadOtlpAttributes(const Field& parent_field, std::string_view name = "attributes") {
  return ToOtlpAttributes(parent_field.ReadValueMap(name));
}

size_t ReadOptionalEnumIndex(const Field& parent_field, std::string_view name, size_t fallback) {
  const auto field = parent_field.GetOptional(name);
  return field ? field->ReadEnumIndex(GetEnumValueNames(name)).value_or(fallback) : fallback;
}

std::string FormatEpochNanos(Instant instant) { return Format("{}000000", ToEpochMillis(instant)); }

std::string MakeTraceId(const Field& parent_field) {
  const std::string label = parent_field.ReadOptionalText("trace");
  return label.size() == 32 && FromHex(label) ? ToLower(label) : ComputeHash128Hex(label);
}

std::string MakeSpanId(const std::string& trace_id, const std::string& name, int occurrence_index) {
  return Format("{:016x}", ComputeHash64(Format("{} {} {}", trace_id, occurrence_index, name)));
}

Value ReadNumber(const Field& field) {
  Value value = field.ReadValue().value_or(0);
  if (value.is_number()) return value;
  field.AddError("expected a number");
  return 0;
}

void SetHistogramSamples(const Field& values, json::object& point) {
  const std::vector<Field> samples = values.GetElementsOrSelf();
  double sum = 0;
  for (const Field& sample : samples) sum += ReadNumber(sample).to_number<double>();
  point["count"] = std::to_string(samples.size());
  point["sum"] = ToOtlpDouble(sum);
  point["bucketCounts"] = json::array({Value(std::to_string(samples.size()))});
}

void SetNumberValue(const Field& field, json::object& point) {
  const Value number = ReadNumber(field);
  if (number.is_double()) {
    point["asDouble"] = ToOtlpDouble(number.get_double());
  } else {
    point["asInt"] = SerializeJson(number);
  }
}

}  // namespace

std::string InlineInputBuilder::BuildRequest(const Field& input) {
  struct SignalKeys {
    std::string_view key, resources, scopes, items;
  };
  std::vector<SignalKeys> signal_keys = {{"spans", "resourceSpans", "scopeSpans", "spans"},
                                         {"logs", "resourceLogs", "scopeLogs", "logRecords"},
                                         {"metrics", "resourceMetrics", "scopeMetrics", "metrics"}};
  std::erase_if(signal_keys, [&](const SignalKeys& keys) { return !input.Find(keys.key); });
  if (signal_keys.size() != 1) {
    input.AddError("an input needs exactly one of `file`, `spans`, `logs` or `metrics`");
    return "";
  }
  const SignalKeys& keys = signal_keys[0];
  json::array items =
      ToJsonArray(input.Find(keys.key)->GetElementsOrSelf(), [&](const Field& item) {
        return keys.key == "spans"  ? BuildSpan(item)
               : keys.key == "logs" ? BuildLogRecord(item)
                                    : BuildMetric(item);
      });
  json::object scope;
  scope["scope"] = json::object{{"name", input.ReadOptionalText("scope")}};
  scope[keys.items] = std::move(items);
  json::object resource;
  resource["resource"] = json::object{{"attributes", ReadOtlpAttributes(input, "resource")}};
  resource[keys.scopes].emplace_array().emplace_back(std::move(scope));
  json::object request;
  request[keys.resources].emplace_array().emplace_back(std::move(resource));
  return SerializeJson(request);
}

json::object InlineInputBuilder::BuildSpan(const Field& field) {
  if (!field.ExpectMapWithKeys({"name", "kind", "status", "status_message", "duration", "trace",
                                "parent", "attributes", "events"})) {
    return {};
  }
  const std::string name = field.ReadRequiredText("name");
  const std::string trace_id = MakeTraceId(field);
  Millis duration(1);
  if (const auto duration_field = field.GetOptional("duration")) {
    duration = duration_field->ReadDuration(Millis(0), std::chrono::days(1)).value_or(duration);
  }
  json::object span{{"traceId", trace_id},
                    {"spanId", MakeSpanId(trace_id, name, span_counts_[trace_id + name]++)},
                    {"name", name},
                    {"kind", ReadOptionalEnumIndex(field, "kind", 1)},
                    {"startTimeUnixNano", FormatEpochNanos(now_ - duration)},
                    {"endTimeUnixNano", FormatEpochNanos(now_)},
                    {"attributes", ReadOtlpAttributes(field)}};
  span["status"] = json::object{{"code", ReadOptionalEnumIndex(field, "status", 0)},
                                {"message", field.ReadOptionalText("status_message")}};
  if (const std::string parent = field.ReadOptionalText("parent"); !parent.empty()) {
    span["parentSpanId"] = MakeSpanId(trace_id, parent, 0);
  }
  if (const auto events = field.GetOptional("events")) {
    span["events"] = ToJsonArray(events->GetElementsOrSelf(), [&](const Field& event) {
      if (!event.ExpectMapWithKeys({"name", "attributes"})) return json::object();
      return json::object{{"name", event.ReadRequiredText("name")},
                          {"timeUnixNano", FormatEpochNanos(now_)},
                          {"attributes", ReadOtlpAttributes(event)}};
    });
  }
  return span;
}

json::object InlineInputBuilder::BuildLogRecord(const Field& field) const {
  if (!field.ExpectMapWithKeys({"body", "severity", "name", "trace", "attributes"})) return {};
  json::object log{{"timeUnixNano", FormatEpochNanos(now_)},
                   {"eventName", field.ReadOptionalText("name")},
                   {"attributes", ReadOtlpAttributes(field)}};
  if (const auto body = field.GetOptional("body")) {
    log["body"] = ToOtlpValue(body->ReadValue().value_or(Value()));
  }
  if (field.GetOptional("severity")) {
    const size_t level = ReadOptionalEnumIndex(field, "severity", 0);
    log["severityNumber"] = 4 * level + 1;
    log["severityText"] = absl::AsciiStrToUpper(std::string(GetEnumValueNames("severity")[level]));
  }
  if (field.GetOptional("trace")) log["traceId"] = MakeTraceId(field);
  return log;
}

json::object InlineInputBuilder::BuildMetric(const Field& field) const {
  constexpr auto kTypes = std::to_array<std::string_view>({"gauge", "sum", "histogram"});
  constexpr auto kTemporalities = std::to_array<std::string_view>({"delta", "cumulative"});
  if (!field.ExpectMapWithKeys(
          {"name", "type", "unit", "temporality", "value", "attributes", "points"})) {
    return {};
  }
  const auto type_field = field.GetOptional("type");
  const std::string_view type =
      kTypes[type_field ? type_field->ReadEnumIndex(kTypes).value_or(0) : 0];
  const auto points = field.GetOptional("points");
  if (points && (field.Find("value") || field.Find("attributes"))) {
    field.AddError("with `points`, give `value` and `attributes` on each point");
  }

  json::object data;
  data["dataPoints"] = ToJsonArray(
      points ? points->GetElementsOrSelf() : std::vector{field}, [&](const Field& source) {
        if (points && !source.ExpectMapWithKeys({"value", "attributes"})) return json::object();
        json::object point{{"startTimeUnixNano", FormatEpochNanos(now_ - std::chrono::minutes(1))},
                           {"timeUnixNano", FormatEpochNanos(now_)},
                           {"attributes", ReadOtlpAttributes(source)}};
        if (const auto value = source.GetRequired("value")) {
          (type == "histogram" ? SetHistogramSamples : SetNumberValue)(*value, point);
        }
        return point;
      });
  if (type == "sum") data["isMonotonic"] = true;
  if (const auto temporality = field.GetOptional("temporality"); type != "gauge") {
    data["aggregationTemporality"] =
        1 + (temporality ? temporality->ReadEnumIndex(kTemporalities).value_or(1) : 1);
  } else if (temporality) {
    temporality->AddError("a gauge has no temporality");
  }
  return {{"name", field.ReadRequiredText("name")},
          {"unit", field.ReadOptionalText("unit")},
          {type, data}};
}

}  // namespace testscope::collector
