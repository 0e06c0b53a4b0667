#include "ingest/spans/span_upload.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "base/format.h"
#include "base/text.h"
#include "ingest/spans/span_reader.h"

namespace testscope::ingest {
namespace {

class SpanClassifier {
 public:
  SpanClassifier(const otlp::Traces& traces, std::string_view project) : project_(project) {
    for (const otlp::Resource& resource : traces.resources) {
      AttributeMap attributes(resource.attributes);
      auto details = ReadJobDetails(attributes, project);
      resources_.push_back({std::move(attributes), std::move(details)});
    }
    expected_case_count_ = traces.spans.size();
  }

  void AddSpan(const otlp::Span& span) {
    const Status status = ClassifySpan(span);
    if (status || upload_.receipt.rejected_spans++ > 0) return;
    std::string& message = upload_.receipt.message;
    message = Format("span {:016x} ({}): {}", span.span_id, Truncate(span.name, 80),
                     status.error().message);
    CleanText(message);
  }

  SpanUpload Finish() && { return std::move(upload_); }

 private:
  struct SpanResource {
    AttributeMap attributes;
    Result<JobDetails> details;
  };

  Status ClassifySpan(const otlp::Span& span) {
    const AttributeMap attributes(span.attributes);
    const SpanRole role = GetSpanRole(span, attributes);
    if (role == SpanRole::kOther) {
      GetTraceSpans(span).other_spans.push_back(ReadOtherSpan(span, attributes));
      return {};
    }
    const SpanResource& resource = resources_[span.resource];
    if (!resource.details) return std::unexpected(resource.details.error());
    if (role == SpanRole::kCase) {
      auto execution = ReadCaseSpan(span, attributes, resource.attributes);
      if (!execution) return std::unexpected(execution.error());
      GetCaseGroup(span).push_back(*std::move(execution));
      return {};
    }
    AttributeMap merged_attributes = resource.attributes;
    merged_attributes.FillMissingFrom(attributes);
    Job job = TRY(ReadRunSpan(span, merged_attributes, project_));
    GetTraceSpans(span).runs.push_back({span.span_id, *resource.details, std::move(job)});
    return {};
  }

  store::SpanSet& GetTraceSpans(const otlp::Span& span) {
    const auto [entry, inserted] = trace_index_.try_emplace(span.trace_id, upload_.traces.size());
    if (inserted) {
      const Result<JobDetails>& details = resources_[span.resource].details;
      const std::string_view fallback_project = project_.empty() ? kDefaultName : project_;
      upload_.traces.push_back(
          {ToHex(span.trace_id.view()) + (project_.empty() ? "" : " ") + std::string(project_),
           details ? details->project : std::string(fallback_project)});
    }
    return upload_.traces[entry->second].spans;
  }

  std::vector<Execution>& GetCaseGroup(const otlp::Span& span) {
    auto& groups = GetTraceSpans(span).cases;
    const auto [entry, inserted] =
        group_index_.try_emplace({span.trace_id, span.resource}, groups.size());
    if (inserted) {
      groups.push_back({*resources_[span.resource].details});
      // Reserve capacity only for the first group, because most requests have just one.
      groups.back().cases.reserve(std::exchange(expected_case_count_, 0));
    }
    return groups[entry->second].cases;
  }

  std::string_view project_;
  std::vector<SpanResource> resources_;
  size_t expected_case_count_ = 0;
  absl::flat_hash_map<otlp::TraceId, size_t> trace_index_;
  absl::flat_hash_map<std::pair<otlp::TraceId, uint32_t>, size_t> group_index_;
  SpanUpload upload_;
};

}  // namespace

SpanUpload ReadSpans(const otlp::Traces& traces, std::string_view project) {
  SpanClassifier classifier(traces, project);
  for (size_t index = 0; index < traces.spans.size(); ++index) {
    // The start of a large body has left the CPU cache by the time that its end is decoded.
    const otlp::Span& later_span = traces.spans[std::min(index + 2, traces.spans.size() - 1)];
    for (const otlp::KeyValue& attribute : later_span.attributes)
      __builtin_prefetch(attribute.key.data());
    classifier.AddSpan(traces.spans[index]);
  }
  return std::move(classifier).Finish();
}

}  // namespace testscope::ingest
