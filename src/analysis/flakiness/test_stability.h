#pragma once

#include <cstdint>

#include "analysis/core/timeline.h"

namespace testscope::analysis {

// The outcomes of one test in the runs of the current period that executed it, excluding outages.
struct TestStability {
  int64_t run_count = 0;
  int64_t failure_count = 0;       // Runs in which the test failed or needed a retry.
  int64_t consecutive_passes = 0;  // Number of most recent runs that passed without a retry.
  Instant last_failure_time;
};

TestStability MeasureTestStability(const Timeline& timeline, TestId test);

}  // namespace testscope::analysis
