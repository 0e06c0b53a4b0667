#pragma once

#include <optional>
#include <vector>

#include "analysis/search/test_records.h"

namespace testscope::analysis {

// The status of a test on the default branch, or on any branch if its cycle has no run there.
struct TestStatus {
  // The worst of the latest verdicts in the lanes that still run the test. For a removed test, the
  // worst of its final verdicts. It is unset if the test has run only on other branches.
  std::optional<Verdict> verdict;
  bool removed = false;
};

// Returns the status of each of `tests`, indexed by TestId.
std::vector<TestStatus> FindTestStatuses(const TestHistory& test_history, const TestSet& tests);

}  // namespace testscope::analysis
