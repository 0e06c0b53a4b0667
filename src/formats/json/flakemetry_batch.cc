#include "formats/json/flakemetry_batch.h"

#include <absl/container/flat_hash_map.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/format.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/surrogates.h"
#include "base/text.h"
#include "formats/json/canonical_json.h"

namespace testscope::formats {
namespace {

// The parser allocates about 25 bytes per JSON value, regardless of the value's length.
constexpr size_t kMaxBatchValues = 6'000'000;
constexpr int64_t kMaxBatchEpochMillis = 253'402'300'799'999;  // The end of the year 9999.

// Reads the members of one JSON object of the batch. A null member counts as absent. After a
// validation error, the methods return empty values and only the first error is stored.
class BatchObject {
 public:
  BatchObject(simdjson::dom::element element, std::string path, std::string& first_error)
      : element_(element), path_(std::move(path)), first_error_(first_error) {}

  simdjson::dom::element element() const { return element_; }

  void RejectMember(std::string_view name, std::string_view expected) const {
    if (first_error_.empty()) first_error_ = Format("{}{} must be {}", path_, name, expected);
  }

  std::string ReadString(std::string_view name) const {
    return std::string(GetMember<std::string_view>(name, "a string").value_or(""));
  }

  std::string ReadRequiredString(std::string_view name) const {
    std::string text = ReadString(name);
    if (text.empty()) RejectMember(name, "a string that is not empty");
    return text;
  }

  // Returns the member `name` rounded to an integer, because a reporter may send fractional
  // milliseconds.
  std::optional<int64_t> ReadCount(std::string_view name, int64_t max_value = UINT32_MAX) const {
    const auto number = GetMember<double>(name, "a number");
    if (!number) return std::nullopt;
    if (*number >= 0 && *number <= static_cast<double>(max_value)) return std::llround(*number);
    RejectMember(name, Format("from 0 to {}", max_value));
    return std::nullopt;
  }

  std::optional<Instant> ReadTime(std::string_view name) const {
    const auto member = FindMember(name);
    if (!member) return std::nullopt;
    if (member->is_number())
      return FromEpochMillis(ReadCount(name, kMaxBatchEpochMillis).value_or(0));
    if (const auto instant = ParseInstant(ReadString(name))) return *instant;
    RejectMember(name, "an ISO 8601 time or epoch milliseconds");
    return std::nullopt;
  }

  // Returns the index of the member `name` in `allowed_values`. An absent member gives `fallback`,
  // or an error if there is no fallback.
  size_t ReadEnumIndex(std::string_view name,
                       std::initializer_list<std::string_view> allowed_values,
                       std::optional<size_t> fallback = {}) const {
    const std::string text = ReadString(name);
    if (text.empty() && fallback) return *fallback;
    const auto* match = std::ranges::find(allowed_values, text);
    if (match != allowed_values.end()) return match - allowed_values.begin();
    RejectMember(name, Format("one of {}", JoinText(allowed_values, ", ")));
    return 0;
  }

  std::optional<BatchObject> ReadObject(std::string_view name) const {
    if (!GetMember<simdjson::dom::object>(name, "an object")) return std::nullopt;
    return BatchObject(*FindMember(name), Format("{}{}.", path_, name), first_error_);
  }

  // Calls `visit` for each object in the array `name`. Returns false if there is no such array.
  bool ForEachObject(std::string_view name,
                     const std::function<void(const BatchObject&)>& visit) const {
    const auto array = GetMember<simdjson::dom::array>(name, "a list");
    if (!array) return false;
    size_t index = 0;
    for (const simdjson::dom::element item : *array) {
      if (!item.is_object()) RejectMember(Format("{}.{}", name, index), "an object");
      if (!first_error_.empty()) break;
      visit(BatchObject(item, Format("{}{}.{}.", path_, name, index++), first_error_));
    }
    return true;
  }

  // Returns the members of the object `name`. Values that are not strings are serialized as JSON.
  Properties ReadProperties(std::string_view name) const {
    Properties properties;
    const auto object = GetMember<simdjson::dom::object>(name, "an object");
    if (!object) return properties;
    for (const auto [key, value] : *object) {
      Property& property = properties.emplace_back(std::string(key));
      if (value.is_string()) {
        property.value = value.get_string().value_unsafe();
      } else {
        AppendCanonicalJson(value, property.value);
      }
    }
    return properties;
  }

 private:
  std::optional<simdjson::dom::element> FindMember(std::string_view name) const {
    simdjson::dom::element member;
    if (element_[name].get(member) != simdjson::SUCCESS || member.is_null()) return std::nullopt;
    return member;
  }

  template <class T>
  std::optional<T> GetMember(std::string_view name, std::string_view expected) const {
    const auto member = FindMember(name);
    if (!member) return std::nullopt;
    if (T value{}; member->get(value) == simdjson::SUCCESS) return value;
    RejectMember(name, expected);
    return std::nullopt;
  }

  simdjson::dom::element element_;
  std::string path_;  // Empty, or ends with a dot.
  std::string& first_error_;
};

std::optional<Failure> ReadBatchFailure(const BatchObject& parent_object) {
  const auto error = parent_object.ReadObject("error");
  if (!error) return std::nullopt;
  return Failure{error->ReadString("type"), error->ReadString("message"),
                 error->ReadString("stack")};
}

TestName ReadBatchTestName(const BatchObject& item) {
  TestName name{item.ReadString("filePath"), item.ReadString("suite"),
                item.ReadRequiredString("title")};
  if (const auto params = item.ReadObject("params"))
    AppendCanonicalJson(params->element(), name.params);
  if (name.params == "{}") name.params.clear();
  if (!name.params.empty()) name.params_hash = ComputeSha256Hex(name.params).substr(0, 16);
  return name;
}

// Reads the spans of `item` as steps. Span IDs are arbitrary strings in this format, so step IDs
// are assigned by index.
std::vector<Step> ReadBatchSteps(const BatchObject& item) {
  std::vector<Step> steps;
  std::vector<std::string> parent_span_ids;
  absl::flat_hash_map<std::string, uint64_t> step_ids;
  item.ForEachObject("spans", [&](const BatchObject& span) {
    steps.push_back({
        .id = steps.size() + 1,
        .name = span.ReadRequiredString("name"),
        .kind = static_cast<StepKind>(
            span.ReadEnumIndex("kind", {"other", "step", "http", "browser"}, 0)),
        .status =
            static_cast<StepStatus>(span.ReadEnumIndex("status", {"unset", "ok", "error"}, 0)),
        .start = span.ReadTime("startedAt"),
        .duration = Millis(span.ReadCount("durationMs").value_or(0)),
        .attributes = span.ReadProperties("attributes"),
        .failure = ReadBatchFailure(span),
    });
    step_ids.emplace(span.ReadRequiredString("spanId"), steps.size());
    parent_span_ids.push_back(span.ReadString("parentSpanId"));
  });
  for (size_t i = 0; i < steps.size(); ++i) {
    const auto parent = step_ids.find(parent_span_ids[i]);
    if (parent != step_ids.end() && parent->second != steps[i].id) steps[i].parent = parent->second;
  }
  return steps;
}

Execution ReadBatchExecution(const BatchObject& item) {
  Execution execution{
      .name = ReadBatchTestName(item),
      .verdict =
          static_cast<Verdict>(item.ReadEnumIndex("status", {"skip", "pass", "flaky", "fail"})),
      .attempt = static_cast<uint32_t>(item.ReadCount("attempt").value_or(1)),
      .start = item.ReadTime("startedAt"),
      .duration = Millis(item.ReadCount("durationMs").value_or(0)),
      .failure = ReadBatchFailure(item),
      .steps = ReadBatchSteps(item),
  };
  item.ForEachObject("artifacts", [&](const BatchObject& artifact) {
    execution.artifacts.push_back({artifact.ReadRequiredString("name"),
                                   artifact.ReadString("contentType"), artifact.ReadString("path"),
                                   artifact.ReadString("key"),
                                   artifact.ReadCount("sizeBytes", int64_t{1} << 53).value_or(0)});
  });
  return execution;
}

void ReadBatchResource(const BatchObject& resource, JobDetails& details) {
  details.source.provider = resource.ReadString("ciProvider");
  details.source.ci_run_id = resource.ReadString("ciRunId");
  details.source.commit = resource.ReadString("commitSha");
  details.source.branch = resource.ReadString("branch");
  details.source.trigger = resource.ReadString("trigger");
  details.source.pull_request = resource.ReadCount("prNumber").value_or(0);
  details.shard.index = resource.ReadCount("shardIndex").value_or(0);
  details.shard.total = resource.ReadCount("shardTotal").value_or(0);
}

void ReadBatchRun(const BatchObject& run, Job& job) {
  enum Outcome : uint8_t { kRunning, kPassed, kFailed, kCanceled };
  const size_t outcome = run.ReadEnumIndex("status", {"running", "passed", "failed", "canceled"});
  job.cancelled = outcome == kCanceled;
  if (outcome == kFailed) job.exit_code = 1;
  if (outcome == kRunning) job.details.suite_scope = SuiteScope::kPartial;
  job.start = run.ReadTime("startedAt");
  const auto end = run.ReadTime("finishedAt");
  if (job.start && end && *end >= *job.start) job.duration = *end - *job.start;
}

}  // namespace

Result<Job> ReadFlakemetryBatch(std::string body) {
  const size_t value_count =
      std::ranges::count_if(body, [](char byte) { return byte == ',' || byte == '['; });
  if (value_count > kMaxBatchValues) {
    return Fail(ErrorKind::kTooLarge, "the batch contains more than {} JSON values",
                kMaxBatchValues);
  }
  if (body.starts_with("\xEF\xBB\xBF")) body.erase(0, 3);
  ReplaceLoneSurrogates(body);
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  simdjson::error_code error = parser.allocate(body.size(), limits::kMaxNesting);
  if (error == simdjson::SUCCESS) error = parser.parse(body).get(root);
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error != simdjson::SUCCESS) {
    TRY(AddErrorContext("the batch", ParseJson(body)));  // Its error includes the line and column.
    return InvalidInput("the batch is not valid JSON: {}", simdjson::error_message(error));
  }
  if (!root.is_object()) return InvalidInput("the batch must be a JSON object");

  Job job;
  std::string first_error;
  const BatchObject batch(root, "", first_error);
  job.details.idempotency_key = batch.ReadString("idempotencyKey");
  if (const auto resource = batch.ReadObject("resource")) ReadBatchResource(*resource, job.details);
  if (const auto run = batch.ReadObject("run")) ReadBatchRun(*run, job);
  const auto add_execution = [&](const BatchObject& item) {
    job.executions.push_back(ReadBatchExecution(item));
  };
  if (!batch.ForEachObject("executions", add_execution)) batch.RejectMember("executions", "a list");
  if (!first_error.empty()) return InvalidInput("the batch: {}", first_error);
  return job;
}

}  // namespace testscope::formats
