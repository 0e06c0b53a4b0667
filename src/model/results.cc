#include "model/results.h"

#include <algorithm>

namespace testscope {

void Counts::Add(Verdict verdict) {
  passed += verdict == Verdict::kPassed;
  failed += verdict == Verdict::kFailed;
  skipped += verdict == Verdict::kSkipped;
  flaky += verdict == Verdict::kFlaky;
}

size_t Results::FindIndex(FingerprintId id) const {
  const auto it = std::ranges::lower_bound(fingerprint, id);
  return it != fingerprint.end() && *it == id ? it - fingerprint.begin() : size();
}

const FailureDetails* Results::FindFailureDetails(size_t index) const {
  const auto it = std::ranges::lower_bound(failure_details, index, {}, &FailureDetails::index);
  return it != failure_details.end() && it->index == index ? &*it : nullptr;
}

Counts CountVerdicts(const Results& results) {
  Counts counts;
  for (const Verdict verdict : results.verdict) counts.Add(verdict);
  return counts;
}

}  // namespace testscope
