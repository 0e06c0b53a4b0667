#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/core/values.h"
#include "api/types/enums.h"

namespace testscope::api {

struct FailureText {
  std::string type;
  std::string message;
  std::string stack;
};
BOOST_DESCRIBE_STRUCT(FailureText, (), (type, message, stack))

struct NamedValue {
  std::string name;
  std::string value;
};
BOOST_DESCRIBE_STRUCT(NamedValue, (), (name, value))

struct AttemptStep {
  std::optional<std::string> id;  // 16 hexadecimal digits.
  std::optional<std::string> parent;
  std::string name;
  StepKind kind{};
  StepStatus status{};
  std::optional<Millis> offset_ms;  // From the start of the attempt.
  Millis duration_ms{};
  std::vector<NamedValue> attributes;
  std::optional<FailureText> failure;
};
BOOST_DESCRIBE_STRUCT(AttemptStep, (),
                      (id, parent, name, kind, status, offset_ms, duration_ms, attributes, failure))

struct AttemptArtifact {
  std::string name;
  std::string content_type;
  std::string path;
  std::optional<std::string> key;  // Null if the file was not uploaded.
  int64_t size_bytes = 0;
};
BOOST_DESCRIBE_STRUCT(AttemptArtifact, (), (name, content_type, path, key, size_bytes))

struct TestAttempt {
  uint32_t attempt = 0;
  JobId job_id{};
  Verdict verdict{};
  Millis duration_ms{};
  std::optional<FailureText> failure;
  std::string output;
  std::vector<AttemptArtifact> artifacts;
  std::vector<AttemptStep> steps;
};
BOOST_DESCRIBE_STRUCT(TestAttempt, (),
                      (attempt, job_id, verdict, duration_ms, failure, output, artifacts, steps))

}  // namespace testscope::api
