#pragma once

#include <cstdint>

#include "api/core/values.h"
#include "model/results.h"

namespace testscope::api {

// The number of tests with each verdict. `tests` is the sum of the other members.
struct TestCounts {
  int64_t tests = 0;
  int64_t passed = 0;
  int64_t failed = 0;
  int64_t skipped = 0;
  int64_t flaky = 0;
};
BOOST_DESCRIBE_STRUCT(TestCounts, (), (tests, passed, failed, skipped, flaky))

inline TestCounts ToTestCounts(const Counts& counts) {
  return {counts.tests(), counts.passed, counts.failed, counts.skipped, counts.flaky};
}

}  // namespace testscope::api
