#include "otlp/traces.h"

#include "otlp/decoder.h"

namespace testscope::otlp {
namespace {

constexpr Envelope kTraceEnvelope{"resourceSpans", "scopeSpans", "spans"};

Event ReadEvent(Decoder& decoder) {
  Event event;
  Decoder::AttributeListBuilder attributes(decoder);
  decoder.ReadFields(Field{1, "timeUnixNano", &event.time_ns}, Field{2, "name", &event.name},
                     Field{3, "attributes", Repeated{[&] { attributes.ReadAttribute(); }}});
  event.attributes = attributes.Build();
  return event;
}

Link ReadLink(Decoder& decoder) {
  Link link;
  Decoder::AttributeListBuilder attributes(decoder);
  decoder.ReadFields(Field{1, "traceId", &link.trace_id},
                     Field{2, "spanId", SpanIdTarget{&link.span_id}},
                     Field{4, "attributes", Repeated{[&] { attributes.ReadAttribute(); }}});
  link.attributes = attributes.Build();
  return link;
}

void ReadSpanStatus(Decoder& decoder, Span& span) {
  int64_t code = 0;
  decoder.ReadFields(Field{3, "code", &code}, Field{2, "message", &span.status_message});
  span.status = ToEnum(code, StatusCode::kError);
}

std::string_view ValidateSpanIds(const Span& span) {
  if (span.trace_id == TraceId()) return "traceId is missing or all zeros";
  if (span.span_id == 0) return "spanId is missing or all zeros";
  return {};
}

}  // namespace

Result<Traces> DecodeTraces(std::string body, Encoding encoding, SpanIdPolicy id_policy) {
  constexpr size_t kSmallSpanBytes = 250;
  Traces traces;
  traces.spans.reserve(body.size() / kSmallSpanBytes);
  std::vector<Event> event_stack;
  std::vector<Link> link_stack;
  const auto read_span = [&](Decoder& decoder) {
    Span span;
    int64_t kind = 0;
    Decoder::AttributeListBuilder attributes(decoder);
    Decoder::ListBuilder events(decoder, event_stack);
    Decoder::ListBuilder links(decoder, link_stack);
    decoder.ReadFields(
        Field{9, "attributes", Repeated{[&] { attributes.ReadAttribute(); }}},
        Field{1, "traceId", &span.trace_id}, Field{2, "spanId", SpanIdTarget{&span.span_id}},
        Field{4, "parentSpanId", SpanIdTarget{&span.parent_span_id}}, Field{5, "name", &span.name},
        Field{6, "kind", &kind}, Field{7, "startTimeUnixNano", &span.start_ns},
        Field{8, "endTimeUnixNano", &span.end_ns},
        Field{15, "status", Message{[&] { ReadSpanStatus(decoder, span); }}},
        Field{11, "events", Repeated{[&] { events.Add(ReadEvent(decoder)); }}},
        Field{13, "links", Repeated{[&] { links.Add(ReadLink(decoder)); }}},
        Field{3, "traceState", &span.trace_state});
    span.kind = ToEnum(kind, SpanKind::kConsumer);
    span.attributes = attributes.Build();
    span.events = events.Build();
    span.links = links.Build();
    decoder.FinishItem(span, traces.spans, span.name,
                       id_policy == SpanIdPolicy::kRequired ? ValidateSpanIds(span) : "");
  };
  TRY(Decoder::DecodeRequest(std::move(body), encoding, kTraceEnvelope, traces, read_span));
  return traces;
}

}  // namespace testscope::otlp
