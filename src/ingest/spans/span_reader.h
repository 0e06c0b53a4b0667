#pragma once

#include <string_view>

#include "base/error.h"
#include "ingest/spans/attributes.h"
#include "model/job.h"
#include "otlp/traces.h"

// The functions in this file convert a single span to a model value. Their results are sanitized.
namespace testscope::ingest {

enum class SpanRole : uint8_t { kRun, kCase, kOther };

SpanRole GetSpanRole(const otlp::Span& span, const AttributeMap& attributes);

// Reads the job details from `attributes`. A non-empty `project` overrides the project attribute.
Result<JobDetails> ReadJobDetails(const AttributeMap& attributes, std::string_view project);

// Reads a job from a run span. `attributes` holds the resource attributes, with missing fields
// filled from the span.
Result<Job> ReadRunSpan(const otlp::Span& span, const AttributeMap& attributes,
                        std::string_view project);

Result<Execution> ReadCaseSpan(const otlp::Span& span, const AttributeMap& attributes,
                               const AttributeMap& resource_attributes);

// Reads a span that is neither a run nor a case. The step's `parent` is the parent span id.
Step ReadOtherSpan(const otlp::Span& span, const AttributeMap& attributes);

}  // namespace testscope::ingest
