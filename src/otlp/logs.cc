#include "otlp/logs.h"

#include "otlp/decoder.h"

namespace testscope::otlp {

Result<Logs> DecodeLogs(std::string body, Encoding encoding) {
  Logs logs;
  const auto read_record = [&](Decoder& decoder) {
    LogRecord record;
    int64_t severity = 0;
    Decoder::AttributeListBuilder attributes(decoder);
    decoder.ReadFields(
        Field{1, "timeUnixNano", &record.time_ns},
        Field{11, "observedTimeUnixNano", &record.observed_time_ns},
        Field{2, "severityNumber", &severity}, Field{3, "severityText", &record.severity_text},
        Field{5, "body", Message{[&] { record.body = decoder.ReadValue(); }}},
        Field{6, "attributes", Repeated{[&] { attributes.ReadAttribute(); }}},
        Field{9, "traceId", &record.trace_id}, Field{10, "spanId", SpanIdTarget{&record.span_id}},
        Field{12, "eventName", &record.event_name});
    record.severity_number = static_cast<int32_t>(severity);
    record.attributes = attributes.Build();
    decoder.FinishItem(record, logs.records, record.event_name);
  };
  TRY(Decoder::DecodeRequest(std::move(body), encoding, {"resourceLogs", "scopeLogs", "logRecords"},
                             logs, read_record));
  return logs;
}

}  // namespace testscope::otlp
