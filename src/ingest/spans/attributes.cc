#include "ingest/spans/attributes.h"

#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>
#include <absl/strings/numbers.h>

#include <cmath>
#include <cstring>

namespace testscope::ingest {
namespace {

struct FieldAliases {
  AttributeField field;
  std::array<std::string_view, 5> names;  // If several are present, the first takes precedence.
};

// The names are ordered by precedence: Testscope's, then OpenTelemetry's semantic conventions, then
// those of pytest-opentelemetry, pytest-mergify and junit2otlp.
constexpr auto kAliases = std::to_array<FieldAliases>({
    {AttributeField::kProject, {"testscope.project", "flakemetry.project"}},
    {AttributeField::kService, {"service.name"}},
    {AttributeField::kCycle, {"testscope.cycle"}},
    {AttributeField::kProvider, {"ci.provider", "cicd.provider.name"}},
    {AttributeField::kRunId, {"ci.run_id", "cicd.pipeline.run.id"}},
    {AttributeField::kRunAttempt, {"ci.run_attempt", "cicd.pipeline.run.attempt"}},
    {AttributeField::kRunUrl, {"cicd.pipeline.run.url.full"}},
    {AttributeField::kJobId, {"cicd.pipeline.task.run.id"}},
    {AttributeField::kTrigger, {"flakemetry.trigger"}},
    {AttributeField::kCommit,
     {"vcs.commit_sha", "vcs.ref.head.revision", "vcs.repository.ref.revision"}},
    {AttributeField::kHeadCommit, {"testscope.head_commit"}},
    {AttributeField::kBranch,
     {"vcs.branch", "vcs.ref.head.name", "vcs.repository.ref.name", "scm.branch"}},
    {AttributeField::kBaseBranch, {"vcs.ref.base.name", "scm.baseRef"}},
    {AttributeField::kPullRequest, {"vcs.pr_number", "vcs.change.id", "vcs.repository.change.id"}},
    {AttributeField::kLocal, {"testscope.local"}},
    {AttributeField::kStage, {"cicd.pipeline.task.name"}},
    {AttributeField::kShardIndex, {"test.shard.index"}},
    {AttributeField::kShardTotal, {"test.shard.total"}},
    {AttributeField::kKey, {"flakemetry.idempotency_key"}},
    {AttributeField::kPartial, {"testscope.partial"}},
    {AttributeField::kCancelled, {"testscope.cancelled"}},
    {AttributeField::kExitCode, {"process.exit.code"}},
    {AttributeField::kRunResult,
     {"test.suite.run.status", "cicd.pipeline.task.run.result", "cicd.pipeline.result"}},
    {AttributeField::kCommand, {"process.command_line"}},

    {AttributeField::kRole, {"pytest.span_type", "test.scope"}},
    {AttributeField::kStepKind, {"flakemetry.span_kind"}},
    {AttributeField::kHttpMethod, {"http.request.method", "http.method"}},

    {AttributeField::kStatus, {"test.status"}},
    {AttributeField::kOtherStatus, {"test.case.result.status", "tests.case.status"}},
    {AttributeField::kFingerprint, {"test.identity.fingerprint"}},
    {AttributeField::kNodeId, {"pytest.nodeid"}},
    {AttributeField::kFile, {"test.file_path", "code.file.path", "code.filepath"}},
    {AttributeField::kSuite,
     {"test.suite", "test.suite.name", "tests.case.classname", "code.namespace",
      "tests.suite.suitename"}},
    {AttributeField::kTitle,
     {"test.title", "test.case.name", "code.function.name", "code.function"}},
    {AttributeField::kParamsHash, {"test.params_hash"}},
    {AttributeField::kParams, {"test.params"}},
    {AttributeField::kAttempt, {"test.attempt"}},
    {AttributeField::kRetryOf, {"test.retry_of"}},
    {AttributeField::kReruns, {"cicd.test.rerun_count"}},
    {AttributeField::kDuration, {"test.duration_ms", "tests.case.duration"}},
    {AttributeField::kArtifacts, {"test.artifacts"}},
    {AttributeField::kOutput, {"testscope.output", "tests.case.systemout", "tests.case.systemerr"}},
    {AttributeField::kErrorType, {"exception.type", "error.type"}},
    {AttributeField::kErrorMessage,
     {"exception.message", "test.case.result.explanation", "tests.case.message",
      "testscope.skip_reason"}},
    {AttributeField::kErrorStack, {"exception.stacktrace", "code.stacktrace", "tests.case.error"}},
});

struct FieldMapping {
  AttributeField field;
  uint8_t precedence;  // A higher value takes precedence.
};

// Hashes only the length and the last 8 bytes of a key, which distinguish the known names and are
// much cheaper than the whole key.
struct SuffixHash {
  size_t operator()(std::string_view key) const {
    uint64_t suffix = 0;
    if (key.size() >= sizeof suffix) std::memcpy(&suffix, key.end() - sizeof suffix, sizeof suffix);
    return absl::HashOf(suffix + key.size());
  }
};

const FieldMapping* FindFieldMapping(std::string_view key) {
  static const auto kMappings = [] {
    absl::flat_hash_map<std::string_view, FieldMapping, SuffixHash> mappings;
    for (const FieldAliases& alias : kAliases) {
      for (auto precedence = static_cast<uint8_t>(alias.names.size());
           const auto name : alias.names) {
        if (!name.empty()) mappings[name] = {alias.field, precedence--};
      }
    }
    return mappings;
  }();
  const auto entry = kMappings.find(key);
  return entry == kMappings.end() ? nullptr : &entry->second;
}

// Appends `attribute` to `properties` if its key starts with `prefix`. An array value yields one
// property per element.
void AddPrefixedProperty(const otlp::KeyValue& attribute, std::string_view prefix,
                         Properties& properties) {
  if (!attribute.key.starts_with(prefix)) return;
  const auto* array = attribute.value.GetIf<otlp::Array>();
  for (const otlp::Value& value : array != nullptr ? *array : otlp::Array{&attribute.value, 1}) {
    properties.push_back({std::string(attribute.key.substr(prefix.size())), otlp::ToText(value)});
  }
}

bool IsBlank(const otlp::Value& value) {
  const auto* text = value.GetIf<std::string_view>();
  return text != nullptr ? text->empty() : value.GetIf<std::monostate>() != nullptr;
}

}  // namespace

AttributeMap::AttributeMap(otlp::Attributes attributes) {
  std::array<uint8_t, ToUnderlying(AttributeField::kCount)> precedence{};
  for (const otlp::KeyValue& attribute : attributes) {
    const FieldMapping* mapping = FindFieldMapping(attribute.key);
    if (mapping == nullptr) {
      AddPrefixedProperty(attribute, "testscope.env.", environment_);
      AddPrefixedProperty(attribute, "testscope.label.", labels_);
    } else if (mapping->precedence >= precedence[ToUnderlying(mapping->field)] &&
               !IsBlank(attribute.value)) {
      precedence[ToUnderlying(mapping->field)] = mapping->precedence;
      attribute_by_field_[ToUnderlying(mapping->field)] = &attribute;
    }
  }
}

void AttributeMap::FillMissingFrom(const AttributeMap& fallback) {
  for (size_t field = 0; field < attribute_by_field_.size(); ++field) {
    if (attribute_by_field_[field] == nullptr)
      attribute_by_field_[field] = fallback.attribute_by_field_[field];
  }
  environment_.insert(environment_.begin(), fallback.environment_.begin(),
                      fallback.environment_.end());
}

std::string_view AttributeMap::GetStringView(AttributeField field) const {
  const auto* text = Has(field)
                         ? attribute_by_field_[ToUnderlying(field)]->value.GetIf<std::string_view>()
                         : nullptr;
  return text != nullptr ? *text : std::string_view();
}

std::string AttributeMap::GetText(AttributeField field) const {
  return Has(field) ? otlp::ToText(attribute_by_field_[ToUnderlying(field)]->value) : std::string();
}

std::optional<double> AttributeMap::GetNumber(AttributeField field) const {
  if (!Has(field)) return std::nullopt;
  if (const auto* integer = attribute_by_field_[ToUnderlying(field)]->value.GetIf<int64_t>())
    return static_cast<double>(*integer);
  double number = 0;
  if (!absl::SimpleAtod(GetText(field), &number) || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::optional<bool> AttributeMap::GetBool(AttributeField field) const {
  bool flag = false;
  return absl::SimpleAtob(GetText(field), &flag) ? std::optional(flag) : std::nullopt;
}

}  // namespace testscope::ingest
