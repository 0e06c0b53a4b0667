#pragma once

#include <vector>

#include "analysis/core/timeline.h"

namespace testscope::analysis {

// A known test with its latest verdict. If the test runs in several environments, this is the worst
// of their latest verdicts.
struct SuiteMember {
  TestId test{};
  Verdict verdict = Verdict::kPassed;
  const Entry* entry = nullptr;  // The latest run with this verdict.
};
using SuiteMembers = std::vector<SuiteMember>;  // Sorted by test id.

// The tests of a cycle at the end (`latest`) and start (`baseline`) of the period. They come from
// the trunk runs of its non-retired lanes, or from any branch if the trunk has no tests.
struct Suite {
  const Scope* cycle = nullptr;
  SuiteMembers latest, baseline;
};

// Returns one Suite for each element of `timeline.cycles`.
std::vector<Suite> FindSuites(const Timeline& timeline);

// Returns the element of `members` for `test`, or null if there is none.
const SuiteMember* FindMember(const SuiteMembers& members, TestId test);

}  // namespace testscope::analysis
