#pragma once

#include <string>
#include <vector>

#include "api/core/operation.h"
#include "api/types/upload_receipt.h"

namespace testscope::api {

// The properties of an uploaded job. Each is a query parameter or a field of a multipart body, and
// has the syntax of the `ingest` flag with the same name.
struct UploadParameters {
  std::string cycle;
  std::string commit;
  std::string head_commit;
  std::string branch;
  std::string base_branch;
  std::string pr;
  std::vector<std::string> env;
  std::string at;
  std::string duration;
  std::string exit_code;
  std::string provider;
  std::string run_id;
  std::string run_url;
  std::string attempt;
  std::string shard;
  std::string stage;
  std::string key;
  std::string partial;
  std::string full;
  std::string workspace;
  std::string command;
  std::string cancelled;
  std::string has_errors;
  std::string repeats_are_retries;
};
BOOST_DESCRIBE_STRUCT(UploadParameters, (),
                      (cycle, commit, head_commit, branch, base_branch, pr, env, at, duration,
                       exit_code, provider, run_id, run_url, attempt, shard, stage, key, partial,
                       full, workspace, command, cancelled, has_errors, repeats_are_retries))

struct UploadReportsRequest {
  UploadParameters parameters;
  RawBody<> body;
};
BOOST_DESCRIBE_STRUCT(UploadReportsRequest, (), (parameters, body))

// A repeated upload is deduplicated. The exception is a job without results, `key`, `run_id` and
// `at`, which cannot be distinguished from another crash.
inline constexpr Operation<UploadReportsRequest, UploadReceipt> kUploadReports{
    {.name = "UploadReports",
     .method = "POST",
     .path = "/api/v1/ingest",
     .access = Access::kIngest,
     .idempotent = true,
     .summary = "Record a report file as the body, or several as multipart",
     .request_media_types = "application/octet-stream multipart/form-data"}};

struct UploadJobRequest {
  RawBody<> body;  // The output of store::EncodeJob.
};
BOOST_DESCRIBE_STRUCT(UploadJobRequest, (), (body))

inline constexpr Operation<UploadJobRequest, UploadReceipt> kUploadJob{
    {.name = "UploadJob",
     .method = "POST",
     .path = "/api/v1/jobs",
     .access = Access::kIngest,
     .idempotent = true,
     .summary = "Record a job as the command line encodes it",
     .request_media_types = "application/octet-stream"}};

}  // namespace testscope::api
