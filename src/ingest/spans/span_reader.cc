#include "ingest/spans/span_reader.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <ranges>

#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"
#include "ingest/jobs/sanitize.h"
#include "model/further_error.h"

namespace testscope::ingest {
namespace {

bool IsAnyOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

Millis RoundToMillis(uint64_t nanoseconds) {
  return Millis(nanoseconds / 1'000'000 + (nanoseconds % 1'000'000 >= 500'000 ? 1 : 0));
}

std::optional<Instant> GetSpanStart(const otlp::Span& span) {
  return span.start_ns == 0 ? std::nullopt : std::optional(Instant(RoundToMillis(span.start_ns)));
}

Millis GetSpanDuration(const otlp::Span& span) {
  return RoundToMillis(
      span.start_ns != 0 && span.end_ns > span.start_ns ? span.end_ns - span.start_ns : 0);
}

// Returns the value of `field` as a non-negative integer, or `default_value` if it is absent.
Result<uint32_t> ReadUnsignedInteger(const AttributeMap& attributes, AttributeField field,
                                     uint32_t default_value = 0) {
  if (!attributes.Has(field)) return default_value;
  const double number = attributes.GetNumber(field).value_or(-1);
  if (number < 0 || number > 1e9 || number != std::floor(number)) {
    return InvalidInput("{} is \"{}\", not a whole number", attributes.GetKey(field),
                        Truncate(attributes.GetText(field), 40));
  }
  return static_cast<uint32_t>(number);
}

std::optional<Failure> ReadFailureAttributes(const AttributeMap& attributes) {
  if (!attributes.Has(AttributeField::kErrorType) &&
      !attributes.Has(AttributeField::kErrorMessage) &&
      !attributes.Has(AttributeField::kErrorStack)) {
    return std::nullopt;
  }
  return Failure{attributes.GetText(AttributeField::kErrorType),
                 attributes.GetText(AttributeField::kErrorMessage),
                 attributes.GetText(AttributeField::kErrorStack)};
}

std::vector<Failure> ReadExceptionEvents(const otlp::Span& span) {
  std::vector<Failure> failures;
  for (const otlp::Event& event : span.events) {
    if (event.name != "exception") continue;
    if (auto failure = ReadFailureAttributes(AttributeMap(event.attributes)))
      failures.push_back(std::move(*failure));
  }
  return failures;
}

std::optional<Failure> ReadSpanFailure(const otlp::Span& span, const AttributeMap& attributes) {
  if (auto exceptions = ReadExceptionEvents(span); !exceptions.empty()) {
    for (const Failure& error : exceptions | std::views::drop(1)) {
      AppendFurtherError(error, exceptions.front());
    }
    return std::move(exceptions.front());
  }
  auto failure = ReadFailureAttributes(attributes);
  if (span.status_message.empty()) return failure;
  if (!failure) failure.emplace();
  if (failure->message.empty()) failure->message = span.status_message;
  return failure;
}

Result<Verdict> ReadSpanVerdict(const otlp::Span& span, const AttributeMap& attributes) {
  const AttributeField field = attributes.Has(AttributeField::kStatus)
                                   ? AttributeField::kStatus
                                   : AttributeField::kOtherStatus;
  if (!attributes.Has(field)) {
    if (span.status == otlp::StatusCode::kError) return Verdict::kFailed;
    if (span.status == otlp::StatusCode::kOk) return Verdict::kPassed;
    // pytest-opentelemetry sets a status only on tests whose body ran.
    if (attributes.Has(AttributeField::kNodeId)) return Verdict::kSkipped;
    return InvalidInput("missing required attribute test.status");
  }
  const std::string status_text = ToLower(attributes.GetStringView(field));
  if (IsAnyOf(status_text, {"pass", "passed"})) {
    return attributes.GetNumber(AttributeField::kReruns) > 0 ? Verdict::kFlaky : Verdict::kPassed;
  }
  if (IsAnyOf(status_text, {"fail", "failed", "error"})) return Verdict::kFailed;
  if (IsAnyOf(status_text, {"skip", "skipped"})) return Verdict::kSkipped;
  if (status_text == "flaky") return Verdict::kFlaky;
  return InvalidInput("{} is \"{}\", not pass, fail, skip or flaky", attributes.GetKey(field),
                      Truncate(attributes.GetText(field), 40));
}

// Parses a pytest node id such as "tests/test_a.py::TestCart::test_add[a::b]".
TestName ParseNodeId(std::string_view id) {
  const std::string_view id_without_params = id.substr(0, id.find('['));
  const size_t first_separator = id_without_params.find("::");
  const size_t last_separator = id_without_params.rfind("::");
  if (first_separator == std::string_view::npos) return {.title = std::string(id)};
  const std::string classes(
      last_separator > first_separator + 2
          ? id.substr(first_separator + 2, last_separator - first_separator - 2)
          : "");
  TestName name{.file_path = std::string(id.substr(0, first_separator)),
                .suite = absl::StrReplaceAll(classes, {{"::", " > "}}),
                .title = std::string(id.substr(last_separator + 2))};
  if (id.ends_with(']') && id_without_params.size() + 2 < id.size()) {
    name.params = id.substr(id_without_params.size() + 1, id.size() - id_without_params.size() - 2);
    name.params_hash = ComputeSha256Hex(name.params).substr(0, 16);
  }
  return name;
}

TestName ReadTestName(const otlp::Span& span, const AttributeMap& attributes) {
  if (attributes.Has(AttributeField::kNodeId) && span.name != "test.case") {
    TestName name = ParseNodeId(attributes.GetText(AttributeField::kNodeId));
    name.fingerprint = attributes.GetText(AttributeField::kFingerprint);
    if (attributes.Has(AttributeField::kParamsHash))
      name.params_hash = attributes.GetText(AttributeField::kParamsHash);
    return name;
  }
  const bool has_title = attributes.Has(AttributeField::kTitle) || span.name == "test.case";
  return {attributes.GetText(AttributeField::kFile),
          attributes.GetText(AttributeField::kSuite),
          has_title ? attributes.GetText(AttributeField::kTitle) : std::string(span.name),
          attributes.GetText(AttributeField::kParamsHash),
          attributes.GetText(AttributeField::kParams),
          attributes.GetText(AttributeField::kFingerprint)};
}

// Parses a JSON array of artifacts. Entries that do not describe a file are skipped, so that an
// invalid reference does not reject the test result.
std::vector<Artifact> ParseArtifacts(std::string_view text) {
  std::vector<Artifact> artifacts;
  const auto list = ParseJson(text);
  if (!list || !list->is_array()) return artifacts;
  for (const json::value& entry : list->get_array()) {
    const auto find_member = [&](std::string_view key) {
      return entry.is_object() ? entry.get_object().if_contains(key) : nullptr;
    };
    const auto get_string_member = [&](std::string_view key) {
      const json::value* value = find_member(key);
      return value != nullptr && value->is_string() ? std::string(value->get_string()) : "";
    };
    Artifact artifact{get_string_member("name"), get_string_member("contentType"),
                      get_string_member("path"), get_string_member("key")};
    if (const auto* size = find_member("sizeBytes"); size != nullptr && size->is_int64()) {
      artifact.size_bytes = size->get_int64();
    }
    if (artifact != Artifact()) artifacts.push_back(std::move(artifact));
  }
  return artifacts;
}

StepKind GetStepKind(const otlp::Span& span, const AttributeMap& attributes) {
  static constexpr std::array<std::string_view, 4> kKinds = {"other", "step", "http", "browser"};
  if (const auto* declared_kind =
          std::ranges::find(kKinds, attributes.GetStringView(AttributeField::kStepKind));
      declared_kind != kKinds.end()) {
    return static_cast<StepKind>(declared_kind - kKinds.begin());
  }
  if (attributes.Has(AttributeField::kHttpMethod)) return StepKind::kHttp;
  if (span.name == "test.step") return StepKind::kStep;
  if (span.name.starts_with("browser.") || span.name.starts_with("pw:api"))
    return StepKind::kBrowser;
  return StepKind::kOther;
}

}  // namespace

SpanRole GetSpanRole(const otlp::Span& span, const AttributeMap& attributes) {
  if (span.name == "test.case") return SpanRole::kCase;
  if (span.name == "test.run") return SpanRole::kRun;
  const std::string_view role = attributes.GetStringView(AttributeField::kRole);
  // With pytest-xdist, each worker emits its own "run" span as a child of the actual run.
  if (role == "session" || (role == "run" && !span.name.starts_with("test worker")))
    return SpanRole::kRun;
  // The setup, call and teardown spans of a pytest test have the same attributes as the test span.
  if (role == "test")
    return span.name == attributes.GetStringView(AttributeField::kNodeId) ? SpanRole::kCase
                                                                          : SpanRole::kOther;
  if (role == "case" || attributes.Has(AttributeField::kOtherStatus)) return SpanRole::kCase;
  const bool is_suite = attributes.GetKey(AttributeField::kRunResult) == "test.suite.run.status";
  return is_suite && span.parent_span_id == 0 ? SpanRole::kRun : SpanRole::kOther;
}

Result<JobDetails> ReadJobDetails(const AttributeMap& attributes, std::string_view project) {
  JobDetails details{
      .project = std::string(project),
      .cycle = attributes.GetText(AttributeField::kCycle),
      .environment = FormatEnvironment(attributes.environment()),
      .source = {.provider = attributes.GetText(AttributeField::kProvider),
                 .ci_run_id = attributes.GetText(AttributeField::kRunId),
                 .attempt = TRY(ReadUnsignedInteger(attributes, AttributeField::kRunAttempt)),
                 .url = attributes.GetText(AttributeField::kRunUrl),
                 .trigger = attributes.GetText(AttributeField::kTrigger),
                 .commit = attributes.GetText(AttributeField::kCommit),
                 .head_commit = attributes.GetText(AttributeField::kHeadCommit),
                 .branch = attributes.GetText(AttributeField::kBranch),
                 .base_branch = attributes.GetText(AttributeField::kBaseBranch),
                 .pull_request =
                     ParseInteger(attributes.GetText(AttributeField::kPullRequest)).value_or(0),
                 .local = attributes.GetBool(AttributeField::kLocal).value_or(false)},
      .stage = attributes.GetText(AttributeField::kStage),
      .idempotency_key = attributes.GetText(AttributeField::kKey)};
  // Only GitLab and CircleCI need the job id. Other providers give a retried job an attempt number,
  // and their jobs with the same name always have different ids.
  if (details.source.provider == "gitlab_ci" || details.source.provider == "circleci")
    details.ci_job_id = attributes.GetText(AttributeField::kJobId);
  if (details.project.empty()) details.project = attributes.GetText(AttributeField::kProject);
  // OpenTelemetry SDKs default to "unknown_service" when no service name is configured.
  if (details.project.empty() &&
      !attributes.GetStringView(AttributeField::kService).starts_with("unknown_service")) {
    details.project = attributes.GetText(AttributeField::kService);
  }
  if (attributes.Has(AttributeField::kShardIndex)) {
    details.shard = {TRY(ReadUnsignedInteger(attributes, AttributeField::kShardIndex)),
                     TRY(ReadUnsignedInteger(attributes, AttributeField::kShardTotal))};
  }
  if (const auto partial = attributes.GetBool(AttributeField::kPartial)) {
    details.suite_scope = *partial ? SuiteScope::kPartial : SuiteScope::kFull;
  }
  TRY(Sanitize(details));
  return details;
}

Result<Job> ReadRunSpan(const otlp::Span& span, const AttributeMap& attributes,
                        std::string_view project) {
  const std::string_view result = attributes.GetStringView(AttributeField::kRunResult);
  Job job{.details = TRY(ReadJobDetails(attributes, project)),
          .start = GetSpanStart(span),
          .duration = GetSpanDuration(span),
          .cancelled = attributes.GetBool(AttributeField::kCancelled).value_or(false) ||
                       IsAnyOf(result, {"aborted", "cancellation"}),
          .command = attributes.GetText(AttributeField::kCommand),
          .errors = ReadExceptionEvents(span)};
  if (const auto code = ParseInteger(attributes.GetText(AttributeField::kExitCode)))
    job.exit_code = static_cast<int32_t>(*code);
  const bool failed = span.status == otlp::StatusCode::kError ||
                      IsAnyOf(result, {"failure", "error", "timeout", "timed_out"});
  if (failed && job.exit_code.value_or(0) == 0) job.exit_code = 1;
  TRY(Sanitize(job));
  return job;
}

Result<Execution> ReadCaseSpan(const otlp::Span& span, const AttributeMap& attributes,
                               const AttributeMap& resource_attributes) {
  const Verdict verdict = TRY(ReadSpanVerdict(span, attributes));
  const uint32_t attempt = TRY(ReadUnsignedInteger(
      attributes, AttributeField::kAttempt, attributes.Has(AttributeField::kRetryOf) ? 0 : 1));
  if (attempt == 0 && attributes.Has(AttributeField::kAttempt))
    return InvalidInput("test.attempt is 0, expected 1 or greater");
  Execution execution{.name = ReadTestName(span, attributes),
                      .verdict = verdict,
                      .attempt = attempt,
                      .start = GetSpanStart(span)};
  if (execution.name.title.empty()) return InvalidInput("missing required attribute test.title");
  execution.duration =
      FromSeconds(attributes.GetNumber(AttributeField::kDuration).value_or(-1) / 1000)
          .value_or(GetSpanDuration(span));
  if (!resource_attributes.environment().empty() || !attributes.environment().empty()) {
    Properties pairs = resource_attributes.environment();
    pairs.insert(pairs.end(), attributes.environment().begin(), attributes.environment().end());
    execution.environment = FormatEnvironment(pairs);
  }
  if (execution.verdict != Verdict::kPassed) {
    execution.failure = ReadSpanFailure(span, attributes);
    execution.output = attributes.GetText(AttributeField::kOutput);
  }
  execution.labels = attributes.labels();
  if (attributes.Has(AttributeField::kArtifacts))
    execution.artifacts = ParseArtifacts(attributes.GetText(AttributeField::kArtifacts));
  execution.span_id = span.span_id;
  execution.parent_span_id = span.parent_span_id;
  Sanitize(execution);
  return execution;
}

Step ReadOtherSpan(const otlp::Span& span, const AttributeMap& attributes) {
  const bool has_title = span.name == "test.step" && attributes.Has(AttributeField::kTitle);
  Step step{.id = span.span_id,
            .parent = span.parent_span_id,
            .name = has_title ? attributes.GetText(AttributeField::kTitle) : std::string(span.name),
            .kind = GetStepKind(span, attributes),
            .status = static_cast<StepStatus>(span.status),
            .start = GetSpanStart(span),
            .duration = GetSpanDuration(span),
            .failure = ReadSpanFailure(span, attributes)};
  step.attributes.reserve(span.attributes.size());
  for (const auto& [key, value] : span.attributes) {
    if (key == "flakemetry.span_kind" || key == "test.duration_ms") continue;
    step.attributes.push_back({std::string(key), otlp::ToText(value)});
  }
  Sanitize(step);
  return step;
}

}  // namespace testscope::ingest
