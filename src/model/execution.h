#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/boxed_optional.h"
#include "base/time.h"
#include "model/test_name.h"

namespace testscope {

// The outcome of an attempt, or of a test in a run, ordered from best to worst. The numeric values
// are persisted.
enum class Verdict : uint8_t { kSkipped = 0, kPassed = 1, kFlaky = 2, kFailed = 3 };

// Returns "skipped", "passed", "flaky" or "failed".
std::string_view GetVerdictName(Verdict verdict);

constexpr bool IsPass(Verdict verdict) {
  return verdict == Verdict::kPassed || verdict == Verdict::kFlaky;
}

struct Failure {
  std::string type;
  std::string message;
  std::string stack;

  bool operator==(const Failure&) const = default;
};

// Returns the first line of the first non-blank field among message, stack and type, truncated to
// 300 bytes.
std::string_view GetFailureHeadline(const Failure& failure);

struct Artifact {
  std::string name;
  std::string content_type;
  std::string path;  // The file's path on the job's machine.
  std::string key;   // The storage key; empty if the file was not uploaded.
  int64_t size_bytes = 0;

  bool operator==(const Artifact&) const = default;
};

// The numeric values are persisted and must not change.
enum class StepKind : uint8_t { kOther = 0, kStep = 1, kHttp = 2, kBrowser = 3 };
enum class StepStatus : uint8_t { kUnset = 0, kOk = 1, kError = 2 };

struct Step {
  uint64_t id = 0;      // Nonzero and unique in the execution: span id or sequence number.
  uint64_t parent = 0;  // The parent step's id, or 0 for a top-level step.
  std::string name;
  StepKind kind = StepKind::kStep;
  StepStatus status = StepStatus::kUnset;
  std::optional<Instant> start;
  Millis duration{};
  Properties attributes;
  BoxedOptional<Failure> failure;

  bool operator==(const Step&) const = default;
};

// Describes one attempt of one test.
struct Execution {
  TestName name;
  // Overrides pairs of the job's environment, such as "browser=firefox". It is usually empty.
  std::string environment;
  // kFlaky means that this attempt passed and the producer reported an earlier failed attempt.
  Verdict verdict = Verdict::kPassed;
  // Attempts are numbered from 1, and 0 means the next number. If a name repeats with attempt 1, it
  // is a separate test with a duplicate name.
  uint32_t attempt = 1;
  std::optional<Instant> start;
  Millis duration{};
  BoxedOptional<Failure> failure;  // For a skipped test, the message is the skip reason.
  std::string output;              // Stored only for failed or flaky attempts.
  Properties labels;
  std::vector<Artifact> artifacts;
  std::vector<Step> steps;
  // These ids come from the source span, and are 0 if there is none.
  uint64_t span_id = 0;
  uint64_t parent_span_id = 0;

  bool operator==(const Execution&) const = default;
};

}  // namespace testscope
