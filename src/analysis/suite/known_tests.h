#pragma once

#include <cstddef>
#include <vector>

#include "analysis/core/run_rules.h"
#include "analysis/core/timeline.h"
#include "base/time.h"
#include "model/known_tests.h"

namespace testscope::analysis {

inline bool CoversFullSuite(const Entry& entry, bool partial) {
  return CoversFullSuite(*entry.run, partial);
}

// Feeds the entries of a lane to KnownTests, and maps its groups back to entries.
class KnownTestTracker {
 public:
  // Records the tests of `entry`. Returns true if the run is partial.
  bool AddRun(const Entry& entry);
  // Returns the known tests at `time`, grouped by the run that last included them, oldest run
  // first. The groups are disjoint.
  std::vector<LastSeenTests> GetTestsAt(Instant time);
  size_t CountAbsentTests(Instant time) { return known_tests_.CountAbsentTests(time); }

 private:
  KnownTests known_tests_;
  Entries entries_;
};

}  // namespace testscope::analysis
