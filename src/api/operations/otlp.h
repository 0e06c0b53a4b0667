#pragma once

#include <string>
#include <vector>

#include "api/core/operation.h"
#include "api/types/opaque_object.h"

namespace testscope::api {

// The structs in this file only document the top level of OTLP/JSON, which the `otlp` layer parses
// and writes. The OTLP specification defines the nested messages.

struct OtlpTraces {
  static constexpr bool kCamelCase = true;

  std::vector<OpaqueObject> resource_spans;
};
BOOST_DESCRIBE_STRUCT(OtlpTraces, (), (resource_spans))

struct OtlpLogs {
  static constexpr bool kCamelCase = true;

  std::vector<OpaqueObject> resource_logs;
};
BOOST_DESCRIBE_STRUCT(OtlpLogs, (), (resource_logs))

struct OtlpMetrics {
  static constexpr bool kCamelCase = true;

  std::vector<OpaqueObject> resource_metrics;
};
BOOST_DESCRIBE_STRUCT(OtlpMetrics, (), (resource_metrics))

// The count for the signal of the request is present, as a decimal string.
struct OtlpPartialSuccess {
  static constexpr bool kCamelCase = true;

  Omittable<std::string> rejected_spans;
  Omittable<std::string> rejected_log_records;
  Omittable<std::string> rejected_data_points;
  std::string error_message;
};
BOOST_DESCRIBE_STRUCT(OtlpPartialSuccess, (),
                      (rejected_spans, rejected_log_records, rejected_data_points, error_message))

struct OtlpExportResponse {
  static constexpr bool kCamelCase = true;

  Omittable<OtlpPartialSuccess> partial_success;
};
BOOST_DESCRIBE_STRUCT(OtlpExportResponse, (), (partial_success))

// A google.rpc.Status, which is the body of every error response of these operations.
struct OtlpStatus {
  std::string message;
  Omittable<std::vector<OpaqueObject>> details;
};
BOOST_DESCRIBE_STRUCT(OtlpStatus, (), (message, details))

inline constexpr std::string_view kOtlpMediaTypes = "application/json application/x-protobuf";

struct ExportTracesRequest {
  RawBody<OtlpTraces> body;
};
BOOST_DESCRIBE_STRUCT(ExportTracesRequest, (), (body))

inline constexpr Operation<ExportTracesRequest, RawResponse<OtlpExportResponse>> kExportTraces{
    {.name = "ExportTraces",
     .method = "POST",
     .path = "/v1/traces",
     .access = Access::kIngest,
     .idempotent = true,
     .summary = "Send test runs as OTLP spans, in JSON or protobuf",
     .request_media_types = kOtlpMediaTypes,
     .response_media_types = kOtlpMediaTypes}};

struct ExportLogsRequest {
  RawBody<OtlpLogs> body;
};
BOOST_DESCRIBE_STRUCT(ExportLogsRequest, (), (body))

inline constexpr Operation<ExportLogsRequest, RawResponse<OtlpExportResponse>> kExportLogs{
    {.name = "ExportLogs",
     .method = "POST",
     .path = "/v1/logs",
     .access = Access::kIngest,
     .idempotent = true,
     .summary = "Accept and drop OTLP logs",
     .request_media_types = kOtlpMediaTypes,
     .response_media_types = kOtlpMediaTypes}};

struct ExportMetricsRequest {
  RawBody<OtlpMetrics> body;
};
BOOST_DESCRIBE_STRUCT(ExportMetricsRequest, (), (body))

inline constexpr Operation<ExportMetricsRequest, RawResponse<OtlpExportResponse>> kExportMetrics{
    {.name = "ExportMetrics",
     .method = "POST",
     .path = "/v1/metrics",
     .access = Access::kIngest,
     .idempotent = true,
     .summary = "Accept and drop OTLP metrics",
     .request_media_types = kOtlpMediaTypes,
     .response_media_types = kOtlpMediaTypes}};

}  // namespace testscope::api
