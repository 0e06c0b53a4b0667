#pragma once

#include <vector>

#include "analysis/core/context.h"
#include "analysis/duration/timings.h"
#include "analysis/suite/suite.h"
#include "analysis/summary/report.h"

namespace testscope::analysis {

// The timings of all tests per period. Each vector is indexed by TestId.
struct TestTimings {
  std::vector<Timing> previous, current, both_periods;
};

TestTimings MeasureTestTimings(const Timeline& timeline);

// In the functions below, `timings` is the result of MeasureTestTimings.

// Returns the tests whose median duration increased significantly since the previous period.
TestList ListSlowerTests(const Context& context, const TestTimings& timings);

TestList ListUnstableTimingTests(const Context& context, const TestTimings& timings);

// Returns the slowest 10% of each suite, except tests that failed or were skipped in either period.
TestList ListSlowNeverFailedTests(const Context& context, const std::vector<Suite>& suites,
                                  const TestTimings& timings);

}  // namespace testscope::analysis
