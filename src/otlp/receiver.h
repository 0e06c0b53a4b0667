#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "base/error.h"
#include "net/http/message.h"
#include "otlp/logs.h"
#include "otlp/metrics.h"
#include "otlp/traces.h"

namespace testscope::otlp {

enum class Signal : uint8_t { kTraces, kLogs, kMetrics };

// These return the endpoint of `signal`, such as "/v1/traces" and
// "/opentelemetry.proto.collector.trace.v1.TraceService/Export".
std::string_view GetHttpPath(Signal signal);
std::string_view GetGrpcPath(Signal signal);

// Returns the signal whose gRPC method equals the path of `request`, or whose HTTP path is a suffix
// of it.
std::optional<Signal> DetectSignal(const net::Request& request);

// Consumes decoded requests. Each callback receives the request without its body, and returns the
// items that it rejected in addition to those that the decoder rejected. If a callback is empty,
// that signal is accepted and discarded.
struct Sink {
  std::function<Result<RejectedItems>(const net::Request&, Traces)> traces;
  std::function<Result<RejectedItems>(const net::Request&, Logs)> logs;
  std::function<Result<RejectedItems>(const net::Request&, Metrics)> metrics;
  SpanIdPolicy span_ids = SpanIdPolicy::kRequired;
};

// Handles one HTTP or gRPC export request according to the OTLP specification. It moves the body
// out of `request`.
net::Response HandleExportRequest(net::Request& request, const Sink& sink);

// Returns an error response that contains a google.rpc.Status in the encoding of `request`.
net::Response MakeErrorResponse(const net::Request& request, int status, std::string_view message);

// Combines HandleExportRequest and MakeErrorResponse into a handler for net::StartHttpListener and
// net::StartGrpcListener.
net::Handler MakeReceiverHandler(Sink sink);

}  // namespace testscope::otlp
