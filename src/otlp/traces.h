#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "otlp/common.h"

namespace testscope::otlp {

enum class SpanKind : uint8_t { kUnspecified, kInternal, kServer, kClient, kProducer, kConsumer };
enum class StatusCode : uint8_t { kUnset, kOk, kError };

struct Event {
  uint64_t time_ns = 0;
  std::string_view name;
  Attributes attributes;
};

struct Link {
  TraceId trace_id;
  SpanId span_id = 0;
  Attributes attributes;
};

// The trace id and span id are nonzero unless the span was decoded with SpanIdPolicy::kOptional.
// Timestamps are unvalidated nanoseconds since the epoch, or 0 if absent.
struct Span {
  uint32_t resource = 0;
  uint32_t scope = 0;
  TraceId trace_id;
  SpanId span_id = 0;
  SpanId parent_span_id = 0;
  std::string_view name;
  std::string_view trace_state;
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  SpanKind kind = SpanKind::kUnspecified;
  StatusCode status = StatusCode::kUnset;
  std::string_view status_message;
  Attributes attributes;
  List<Event> events;
  List<Link> links;
};

struct Traces : Batch {
  std::vector<Span> spans;  // In request order.
};

// OTLP requires trace and span ids, but a Collector forwards spans without them.
enum class SpanIdPolicy : uint8_t { kRequired, kOptional };

// Decodes an ExportTraceServiceRequest. Invalid spans are skipped and counted in `rejected`; other
// spans are unaffected.
Result<Traces> DecodeTraces(std::string body, Encoding encoding,
                            SpanIdPolicy id_policy = SpanIdPolicy::kRequired);

}  // namespace testscope::otlp
