// Seeds: tests/unit/otlp/samples tests/fuzz/seeds/spans

#include "ingest/spans/span_upload.h"
#include "otlp/receiver.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace testscope::otlp;
  const std::string body(data, data + size);
  for (const Encoding encoding : {Encoding::kJson, Encoding::kProtobuf}) {
    if (const auto traces = DecodeTraces(body, encoding)) {
      testscope::ingest::ReadSpans(*traces, "");
      for (const Span& span : traces->spans) {
        ToText(Value{span.attributes});
        ToText(Value{traces->resources.at(span.resource).attributes});
        ToText(Value{traces->scopes.at(span.scope).attributes});
      }
    }
    if (const auto logs = DecodeLogs(body, encoding)) {
      for (const LogRecord& record : logs->records) ToText(record.body);
    }
    std::ignore = DecodeMetrics(body, encoding);
  }
  return 0;
}
