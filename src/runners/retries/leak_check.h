#pragma once

#include <map>
#include <set>
#include <vector>

#include "runners/retries/retry_session.h"

namespace testscope::runners {

// The passes of retries that have not entered the log yet.
struct RetryPasses {
  std::map<size_t, std::vector<Execution>> unchecked;  // By the index of the test.
  std::set<size_t> trusted_indexes;                    // These are logged without a check.
};

// Runs tests in their original order until each pair of passing tests of a sequence has passed in
// one process. Both orders matter for a test that failed: it may be the victim of a predecessor,
// or leak state into a successor only when it runs to its end.
//
// The passes that this confirms move from `passes` to the log. A test that keeps failing is logged
// as failed. Returns those of them that had passed alone.
std::vector<RunnerTest> CheckForLeakedState(RetryPasses& passes, RetrySession& session);

// Returns true for a known flake that fails so often that a check could tell a leak from chance
// only after more than five runs of all tests.
bool IsTooFrequentToCheck(const TestHistory& history);

}  // namespace testscope::runners
