#pragma once

#include "model/run.h"

namespace testscope::analysis {

// Identifies a version of a run. The results of a run cannot change unless one of these fields
// changes.
struct RunVersion {
  explicit RunVersion(const Run& run)
      : start(run.start), updated(run.updated_at), ci_time(run.ci_time), counts(run.counts) {}
  bool operator==(const RunVersion&) const = default;

  Instant start, updated;
  Millis ci_time;
  Counts counts;
};

}  // namespace testscope::analysis
