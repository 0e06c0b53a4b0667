#pragma once

#include <span>
#include <vector>

#include "analysis/search/run_results.h"
#include "model/history.h"

// A rerun holds only what ran again. These functions combine it with the earlier attempts.
namespace testscope::analysis {

// The attempts of one CI run in one lane, ordered by attempt number.
using RunAttempts = std::vector<const Run*>;

// Returns whether `a` and `b` are attempts of one CI run in one lane.
bool IsSameCiRun(const Run& a, const Run& b);

// Returns the attempts that make up the results of `run`: the last one that is not a partial rerun,
// followed by the later ones up to `run`.
RunAttempts ListEffectiveAttempts(const History& history, const Run& run);

// Returns whether a test that is absent from all of the effective `attempts` is not in the suite.
bool CoversFullSuite(const RunAttempts& attempts);

// Returns each test's latest result in the effective `attempts`.
Result<Results> ReadEffectiveResults(const History& history, const RunAttempts& attempts);

// A test that failed in the earlier attempt `run`, and did not run again.
struct InheritedFailure {
  const Run* run = nullptr;
  TestResult result;
};

// Returns the failures that the rerun `run` inherits, most recent attempt first.
Result<std::vector<InheritedFailure>> ListInheritedFailures(const History& history, const Run& run);

}  // namespace testscope::analysis
