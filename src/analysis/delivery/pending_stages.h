#pragma once

#include <vector>

#include "analysis/core/timeline.h"

namespace testscope::analysis {

// Tracks the failed runs of a lane whose stages have not passed since. A run has the status passed
// as soon as its first jobs pass, and several runs can be waiting for the same slow stage. So a
// failed run is cleared by a passed run that has all of its stages. Otherwise there must be several
// passed runs, which either pass its failed tests or span kMaxStageDelay, after which the missing
// stage counts as removed. An outage opens no failure streaks, so it also needs a full run, or runs
// that have all of its failed tests.
class PendingStages {
 public:
  // Each trunk run from the first failed one on must be given to one of these, oldest first.
  void AddFailedRun(const Entry& entry);
  void AddPassedRun(const Entry& entry);
  // This is for a run that does not determine the status, but whose rerun may.
  void AddOtherRun(const Entry& entry);

  bool empty() const { return failed_runs_.empty(); }

 private:
  struct FailedRun {
    const Entry* entry = nullptr;
    // The runs that have all of its stages. A partial rerun of one of them has those stages too.
    std::vector<const Run*> covering_runs;
    const Entry* first_pass = nullptr;
    TestSet failing_tests;  // Set with `first_pass`.
    TestSet absent_tests;   // The failed tests of an outage that no later run has had or removed.

    void RemovePresentTests(const Entry& later);
    bool IsCoveredBy(const Run& run) const;
    bool IsClearedByPass(const Entry& pass);
  };

  std::vector<FailedRun> failed_runs_;  // Omits a run if clearing a later one clears it too.
};

}  // namespace testscope::analysis
