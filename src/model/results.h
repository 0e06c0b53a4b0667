#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/execution.h"
#include "model/ids.h"

namespace testscope {

// Stores the number of tests with each verdict.
struct Counts {
  int64_t passed = 0;
  int64_t failed = 0;
  int64_t skipped = 0;
  int64_t flaky = 0;

  int64_t tests() const { return passed + failed + skipped + flaky; }
  int64_t executed() const { return passed + failed + flaky; }
  void Add(Verdict verdict);
  bool operator==(const Counts&) const = default;
};

// Stores additional data for a failed or flaky result.
struct FailureDetails {
  uint32_t index = 0;            // The row index in Results.
  uint32_t failed_attempts = 0;  // Always at least 1.
  // The total duration of the attempts after the first, or the full duration if a flaky result has
  // only one attempt.
  Millis retry_time{};
  std::string message;  // The failure headline of the last failed attempt; may be empty.

  bool operator==(const FailureDetails&) const = default;
};

// Stores one verdict per test of a run or job in columnar form, sorted by fingerprint id.
struct Results {
  std::vector<FingerprintId> fingerprint;
  std::vector<Verdict> verdict;
  std::vector<uint32_t> duration_ms;            // The duration of the last attempt.
  std::vector<FailureDetails> failure_details;  // One per failed or flaky result, sorted by index.

  size_t size() const { return fingerprint.size(); }
  // Returns the row index of the fingerprint `id`, or size() if it is absent.
  size_t FindIndex(FingerprintId id) const;
  // Returns the details of row `index`, or null if that result passed or was skipped.
  const FailureDetails* FindFailureDetails(size_t index) const;
  bool operator==(const Results&) const = default;
};

Counts CountVerdicts(const Results& results);

}  // namespace testscope
