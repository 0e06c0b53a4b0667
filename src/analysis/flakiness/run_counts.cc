#include "analysis/flakiness/run_counts.h"

namespace testscope::analysis {

std::map<TestId, RunCountByEnvironment> CountRunsByEnvironment(
    std::span<const Entry* const> entries, const TestSet& tests) {
  std::map<TestId, RunCountByEnvironment> run_counts;
  if (tests.empty()) return run_counts;
  for (const Entry* entry : entries) {
    if (entry->is_outage) continue;
    for (const TestSet* executed : {&entry->results->passed, &entry->results->failed}) {
      for (const TestId test : tests&* executed) ++run_counts[test][entry->run->environment];
    }
  }
  return run_counts;
}

}  // namespace testscope::analysis
