#pragma once

#include <optional>
#include <string>

#include "api/core/values.h"
#include "api/types/enums.h"

namespace testscope::api {

// A triage mark as it is shown beside a failure. `signature`, `failure_mode` and `test_id` identify
// it within its cycle.
struct FailureMark {
  Cause cause{};
  std::string note;
  MarkScope scope{};
  std::string signature;
  std::optional<std::string> failure_mode;  // Set if `scope` is kFailureMode.
  std::optional<TestId> test_id;            // Set if the mark was limited to this test.
  bool spans_tests = false;  // It also covers tests in which this failure occurs later.
};
BOOST_DESCRIBE_STRUCT(FailureMark, (),
                      (cause, note, scope, signature, failure_mode, test_id, spans_tests))

}  // namespace testscope::api
