#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/job.h"

namespace testscope::store {

struct RunSpan {
  uint64_t id = 0;
  JobDetails resource;  // Derived only from the resource attributes.
  Job job;              // Excludes executions.
};

// Groups `test.case` spans whose resources specify the same job details.
struct CaseSpans {
  JobDetails resource;
  std::vector<Execution> cases;  // Excludes steps.
};

// Contains a sanitized subset of the spans of one trace.
struct SpanSet {
  std::vector<RunSpan> runs;
  std::vector<CaseSpans> cases;
  std::vector<Step> other_spans;  // `parent` is the id of the parent span, of any type.

  bool has_tests() const { return !runs.empty() || !cases.empty(); }
  size_t size() const {
    size_t count = runs.size() + other_spans.size();
    for (const CaseSpans& group : cases) count += group.cases.size();
    return count;
  }
};

}  // namespace testscope::store
