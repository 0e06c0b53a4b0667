#pragma once

#include <optional>
#include <string>

#include "api/core/values.h"
#include "api/types/enums.h"

namespace testscope::api {

// A test under the name that it had in one run.
struct RunTest {
  TestId test_id{};
  std::string name;
  std::string file_path;
};
BOOST_DESCRIBE_STRUCT(RunTest, (), (test_id, name, file_path))

// The result of one test in one run.
struct RunResult : RunTest {
  Verdict verdict{};
  Millis duration_ms{};
  std::optional<std::string> message;  // The message of the last failed attempt.
};
BOOST_DESCRIBE_STRUCT(RunResult, (RunTest), (verdict, duration_ms, message))

}  // namespace testscope::api
