#pragma once

#include <map>
#include <span>
#include <vector>

#include "analysis/gate/ci_runs.h"

namespace testscope::analysis {

// A test with a failed attempt in one CI run, after its reruns are applied.
struct TestOutcome {
  enum class State : uint8_t {
    kPassedOnRetry,
    kPassedOnRerun,
    // A rerun passed, but it may have been that of another matrix job in the same lane.
    kAmbiguousRerun,
    kFailed,
  };

  const CiRun* ci_run = nullptr;
  State state = State::kPassedOnRetry;
  // The last job that failed the test, or else the last one that retried it.
  const JobResults* job = nullptr;
  const JobFailure* failure = nullptr;
  AttemptModes modes;  // Of all failed attempts.

  bool is_failing() const { return state >= State::kAmbiguousRerun; }
};

// Returns the outcomes of the judged jobs of `ci_runs`, grouped by test.
std::map<TestId, std::vector<TestOutcome>> FindTestOutcomes(std::span<const CiRun> ci_runs);

}  // namespace testscope::analysis
