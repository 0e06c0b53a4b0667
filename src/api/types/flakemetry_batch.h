#pragma once

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "api/types/opaque_object.h"

namespace testscope::api {

// These types only document the JSON that formats::ReadFlakemetryBatch parses.

// An ISO 8601 time or epoch milliseconds.
using BatchTime = std::variant<std::string, double>;

struct BatchError {
  std::string type;
  std::string message;
  std::string stack;
};
BOOST_DESCRIBE_STRUCT(BatchError, (), (type, message, stack))

enum class BatchSpanKind : uint8_t { kOther, kStep, kHttp, kBrowser };
BOOST_DESCRIBE_ENUM(BatchSpanKind, kOther, kStep, kHttp, kBrowser)

enum class BatchSpanStatus : uint8_t { kUnset, kOk, kError };
BOOST_DESCRIBE_ENUM(BatchSpanStatus, kUnset, kOk, kError)

struct BatchSpan {
  static constexpr bool kCamelCase = true;
  static constexpr std::array kRequired = {"spanId", "name"};

  std::string span_id;
  std::string parent_span_id;
  std::string name;
  BatchSpanKind kind{};
  BatchSpanStatus status{};
  BatchTime started_at;
  double duration_ms = 0;
  OpaqueObject attributes;
  BatchError error;
};
BOOST_DESCRIBE_STRUCT(BatchSpan, (),
                      (span_id, parent_span_id, name, kind, status, started_at, duration_ms,
                       attributes, error))

struct BatchArtifact {
  static constexpr bool kCamelCase = true;
  static constexpr std::array kRequired = {"name"};

  std::string name;
  std::string content_type;
  std::string path;
  std::string key;
  double size_bytes = 0;
};
BOOST_DESCRIBE_STRUCT(BatchArtifact, (), (name, content_type, path, key, size_bytes))

enum class BatchVerdict : uint8_t { kSkip, kPass, kFlaky, kFail };
BOOST_DESCRIBE_ENUM(BatchVerdict, kSkip, kPass, kFlaky, kFail)

struct BatchExecution {
  static constexpr bool kCamelCase = true;
  static constexpr std::array kRequired = {"title", "status"};

  std::string file_path;
  std::string suite;
  std::string title;
  OpaqueObject params;
  BatchVerdict status{};
  double attempt = 0;
  BatchTime started_at;
  double duration_ms = 0;
  BatchError error;
  std::vector<BatchSpan> spans;
  std::vector<BatchArtifact> artifacts;
};
BOOST_DESCRIBE_STRUCT(BatchExecution, (),
                      (file_path, suite, title, params, status, attempt, started_at, duration_ms,
                       error, spans, artifacts))

struct BatchResource {
  static constexpr bool kCamelCase = true;

  std::string ci_provider;
  std::string ci_run_id;
  std::string commit_sha;
  std::string branch;
  std::string trigger;
  double pr_number = 0;
  double shard_index = 0;
  double shard_total = 0;
};
BOOST_DESCRIBE_STRUCT(BatchResource, (),
                      (ci_provider, ci_run_id, commit_sha, branch, trigger, pr_number, shard_index,
                       shard_total))

enum class BatchRunStatus : uint8_t { kRunning, kPassed, kFailed, kCanceled };
BOOST_DESCRIBE_ENUM(BatchRunStatus, kRunning, kPassed, kFailed, kCanceled)

struct BatchRun {
  static constexpr bool kCamelCase = true;
  static constexpr std::array kRequired = {"status"};

  BatchRunStatus status{};
  BatchTime started_at;
  BatchTime finished_at;
};
BOOST_DESCRIBE_STRUCT(BatchRun, (), (status, started_at, finished_at))

struct BatchHeader {
  static constexpr bool kCamelCase = true;

  std::string idempotency_key;
  BatchResource resource;
  BatchRun run;
};
BOOST_DESCRIBE_STRUCT(BatchHeader, (), (idempotency_key, resource, run))

struct ExecutionBatch : BatchHeader {
  static constexpr std::array kRequired = {"executions"};

  std::vector<BatchExecution> executions;
};
BOOST_DESCRIBE_STRUCT(ExecutionBatch, (BatchHeader), (executions))

struct JunitBatch : BatchHeader {
  static constexpr std::array kRequired = {"xml"};

  std::string xml;
};
BOOST_DESCRIBE_STRUCT(JunitBatch, (BatchHeader), (xml))

}  // namespace testscope::api
