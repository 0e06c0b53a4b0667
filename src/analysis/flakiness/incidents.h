#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/core/timeline.h"

namespace testscope::analysis {

inline constexpr size_t kMinIncidentTests = 5;
inline constexpr Millis kMaxIncidentGap = std::chrono::hours(1);

// An interval in which one error failed at least kMinIncidentTests healthy tests in each of two or
// more changes, with at most kMaxIncidentGap between their runs. A test is healthy unless it had
// that error earlier, outside an incident. Such failures describe the infrastructure, not the
// tests.
struct Incident {
  std::vector<const Run*> runs;  // The runs with that many failures, oldest first.
};

class IncidentIndex {
 public:
  IncidentIndex() = default;
  // Finds the incidents among `entries`. All runs of the branch `trunk` count as one change.
  IncidentIndex(std::span<const Entry> entries, std::string_view trunk);

  // Returns the incident that includes a failure with `signature_hash` in `run`, or null.
  const Incident* Find(const Run& run, uint64_t signature_hash) const;
  bool Contains(const Run& run, const FailureMessage& message) const {
    return Find(run, message.signature_hash) != nullptr;
  }

 private:
  std::map<uint64_t, std::vector<Incident>> incidents_by_signature_;
};

}  // namespace testscope::analysis
