#include "api/convert/attempt.h"

#include "api/types/page.h"
#include "base/format.h"

namespace testscope::api {
namespace {

std::optional<FailureText> ToOptionalFailureText(const BoxedOptional<Failure>& failure) {
  return failure ? std::optional(ToFailureText(*failure)) : std::nullopt;
}

std::optional<std::string> FormatStepId(uint64_t id) {
  return id == 0 ? std::nullopt : std::optional(Format("{:016x}", id));
}

AttemptStep ToAttemptStep(const Step& step, std::optional<Instant> attempt_start) {
  return {.id = FormatStepId(step.id),
          .parent = FormatStepId(step.parent),
          .name = step.name,
          .kind = step.kind,
          .status = step.status,
          .offset_ms = step.start && attempt_start ? std::optional(*step.start - *attempt_start)
                                                   : std::nullopt,
          .duration_ms = step.duration,
          .attributes = ToNamedValues(step.attributes),
          .failure = ToOptionalFailureText(step.failure)};
}

AttemptArtifact ToAttemptArtifact(const Artifact& artifact) {
  return {artifact.name, artifact.content_type, artifact.path, NullIfEmpty(artifact.key),
          artifact.size_bytes};
}

}  // namespace

FailureText ToFailureText(const Failure& failure) {
  return {failure.type, failure.message, failure.stack};
}

std::vector<NamedValue> ToNamedValues(const Properties& properties) {
  return ConvertItems(properties, [](const Property& property) {
    return NamedValue{property.name, property.value};
  });
}

TestAttempt ToTestAttempt(const AttemptDetail& attempt) {
  const Execution& execution = attempt.execution;
  return {.attempt = attempt.number,
          .job_id = attempt.job,
          .verdict = execution.verdict,
          .duration_ms = execution.duration,
          .failure = ToOptionalFailureText(execution.failure),
          .output = execution.output,
          .artifacts = ConvertItems(execution.artifacts, ToAttemptArtifact),
          .steps = ConvertItems(execution.steps, [&](const Step& step) {
            return ToAttemptStep(step, execution.start);
          })};
}

}  // namespace testscope::api
