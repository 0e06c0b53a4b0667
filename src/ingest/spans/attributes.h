#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/ids.h"
#include "model/test_name.h"
#include "otlp/common.h"

namespace testscope::ingest {

// The logical fields that OTLP attributes map to. attributes.cc lists the attribute names that
// emitters use for each.
enum class AttributeField : uint8_t {
  // Fields of a job.
  kProject,
  kService,
  kCycle,
  kProvider,
  kRunId,
  kRunAttempt,
  kRunUrl,
  kJobId,
  kTrigger,
  kCommit,
  kHeadCommit,
  kBranch,
  kBaseBranch,
  kPullRequest,
  kLocal,
  kStage,
  kShardIndex,
  kShardTotal,
  kKey,
  kPartial,
  kCancelled,
  kExitCode,
  kRunResult,
  kCommand,
  // Fields that determine the role of a span in a run.
  kRole,
  kStepKind,
  kHttpMethod,
  // Fields of a test case.
  kStatus,
  kOtherStatus,
  kFingerprint,
  kNodeId,
  kFile,
  kSuite,
  kTitle,
  kParamsHash,
  kParams,
  kAttempt,
  kRetryOf,
  kReruns,
  kDuration,
  kArtifacts,
  kOutput,
  kErrorType,
  kErrorMessage,
  kErrorStack,
  kCount,
};

// Looks up OTLP attributes by AttributeField. The attributes must outlive this object.
class AttributeMap {
 public:
  explicit AttributeMap(otlp::Attributes attributes);

  // Copies from `fallback` the fields that this map does not have.
  void FillMissingFrom(const AttributeMap& fallback);

  bool Has(AttributeField field) const {
    return attribute_by_field_[ToUnderlying(field)] != nullptr;
  }
  // Returns the attribute name that was sent for `field`, for use in error messages.
  std::string_view GetKey(AttributeField field) const {
    return Has(field) ? attribute_by_field_[ToUnderlying(field)]->key : "";
  }
  // Returns the value of `field`, or an empty view if it is absent or not a string.
  std::string_view GetStringView(AttributeField field) const;
  // Returns the value of `field` converted to text, or an empty string if it is absent.
  std::string GetText(AttributeField field) const;
  // Returns the value of `field` if it is an integer, a double or a numeric string.
  std::optional<double> GetNumber(AttributeField field) const;
  std::optional<bool> GetBool(AttributeField field) const;

  // These return the `testscope.env.KEY` and `testscope.label.NAME` attributes.
  const Properties& environment() const { return environment_; }
  const Properties& labels() const { return labels_; }

 private:
  std::array<const otlp::KeyValue*, ToUnderlying(AttributeField::kCount)> attribute_by_field_{};
  Properties environment_;
  Properties labels_;
};

}  // namespace testscope::ingest
