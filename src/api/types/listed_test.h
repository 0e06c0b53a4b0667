#pragma once

#include <optional>
#include <string>

#include "api/core/values.h"

namespace testscope::api {

// The members that identify a test in every list of a report.
struct NamedTest {
  TestId test_id{};
  std::string cycle;
  std::string name;
  std::string group;
  std::string full_name;
  std::string file_path;
  std::string key;
};
BOOST_DESCRIBE_STRUCT(NamedTest, (), (test_id, cycle, name, group, full_name, file_path, key))

struct ListedTest : NamedTest {
  std::string detail;  // Why the test is listed.
  int64_t count = 0;   // The sort key of the list.
  std::optional<RunId> run_id;
};
BOOST_DESCRIBE_STRUCT(ListedTest, (NamedTest), (detail, count, run_id))

}  // namespace testscope::api
