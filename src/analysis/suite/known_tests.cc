#include "analysis/suite/known_tests.h"

namespace testscope::analysis {

bool KnownTestTracker::AddRun(const Entry& entry) {
  entries_.push_back(&entry);
  return known_tests_.AddRun(*entry.run, entry.results->test_count,
                             [results = entry.results] { return results->tests(); });
}

std::vector<LastSeenTests> KnownTestTracker::GetTestsAt(Instant time) {
  std::vector<LastSeenTests> groups;
  for (const KnownTests::Group& group : known_tests_.GetTestsAt(time))
    groups.push_back({entries_[group.run_index], group.tests});
  return groups;
}

}  // namespace testscope::analysis
