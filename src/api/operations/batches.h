#pragma once

#include <string>

#include "api/core/operation.h"
#include "api/types/flakemetry_batch.h"

namespace testscope::api {

struct BatchReceipt {
  static constexpr bool kCamelCase = true;

  std::string receipt_id;  // The run id.
  int64_t accepted_executions = 0;
  bool deduplicated = false;
};
BOOST_DESCRIBE_STRUCT(BatchReceipt, (), (receipt_id, accepted_executions, deduplicated))

struct UploadBatchRequest {
  std::string cycle;
  RawBody<ExecutionBatch> body;
};
BOOST_DESCRIBE_STRUCT(UploadBatchRequest, (), (cycle, body))

inline constexpr Operation<UploadBatchRequest, BatchReceipt> kUploadBatch{
    {.name = "UploadBatch",
     .method = "POST",
     .path = "/v1/ingest",
     .access = Access::kIngest,
     .idempotent = true,
     .summary = "Send a run as a Flakemetry batch",
     .success_status = 202,
     .request_media_types = "application/json"}};

struct UploadJunitBatchRequest {
  std::string cycle;
  RawBody<JunitBatch> body;
};
BOOST_DESCRIBE_STRUCT(UploadJunitBatchRequest, (), (cycle, body))

inline constexpr Operation<UploadJunitBatchRequest, BatchReceipt> kUploadJunitBatch{
    {.name = "UploadJunitBatch",
     .method = "POST",
     .path = "/v1/ingest/junit",
     .access = Access::kIngest,
     .idempotent = true,
     .summary = "Send JUnit XML as Flakemetry's tools do",
     .success_status = 202,
     .request_media_types = "application/json"}};

}  // namespace testscope::api
