#pragma once

#include <span>
#include <vector>

#include "model/results.h"
#include "store/codec/stored_job.h"

namespace testscope::ingest {

// Returns a test's verdict after one more `attempt`. `before` is kSkipped for the first attempt. A
// skipped retry leaves the verdict unchanged, so it cannot hide a failure.
constexpr Verdict CombineVerdicts(Verdict before, Verdict attempt) {
  if (attempt == Verdict::kSkipped) return before;
  return attempt == Verdict::kPassed && before >= Verdict::kFlaky ? Verdict::kFlaky : attempt;
}

// Reduces the `attempts` of one job to one result per test.
Results FoldAttempts(std::span<const store::Attempt> attempts);

// Merges the results of `jobs`. For each test, keeps the worst verdict, and among equal verdicts
// the longest duration.
Results MergeResults(std::span<const Results> jobs);

}  // namespace testscope::ingest
