#pragma once

#include <map>
#include <optional>
#include <string>

#include "analysis/core/context.h"

namespace testscope::analysis {

// The parts of a Context that test lists and test pages display. They do not point into the
// history, so they can be cached for as long as the project's revision stays the same.
struct TestAttributes {
  std::string default_branch;
  TestSet flaky, broken;
  std::map<TestId, FlakyEvidence> flaky_evidence;  // Has an entry for each of `flaky`.
  TrunkNames trunk_names;
  Codeowners codeowners = Codeowners();
  std::optional<TestSet> owned_tests;  // Unset if the query has no owner filter.
};

TestAttributes ExtractTestAttributes(const Context& context);

}  // namespace testscope::analysis
