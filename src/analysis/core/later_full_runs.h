#pragma once

#include <vector>

#include "base/time.h"
#include "model/run.h"

namespace testscope::analysis {

// The runs of a lane that follow the last run of some tests. They show whether those were removed.
class LaterFullRuns {
 public:
  // Runs may be added in any order. Only one that executed the full suite without a crash counts.
  void AddRun(const Run& run, bool partial);

  // Returns whether a test of `last_run` that all added runs lack is removed. A run is complete as
  // soon as its first jobs end, so it also lacks the tests of a stage that is still pending.
  bool ConfirmRemovals(const Run& last_run) const;

 private:
  bool SpansMaxStageDelay() const;

  std::vector<const Run*> runs_;  // Omits a run if one that was added before has all of its stages.
  Instant first_start_ = Instant::max(), last_start_ = Instant::min();
};

}  // namespace testscope::analysis
