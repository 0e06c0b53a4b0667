#include "report_helpers.h"

namespace testscope::formats {
namespace {

std::string MakePytestReport(const StringList& titles) {
  std::string xml = "<testsuite name='pytest'>";
  for (const std::string& title : titles) {
    xml += "<testcase classname='test_a' name='" + title + "'/>";
  }
  return xml + "</testsuite>";
}

TEST(Naming, TestNameIsIndependentOfOtherTestsInReport) {
  const std::string parameterized_title = "test_b[2024-02-29T00:00:00]";
  const Job single_test_job = ReadJobFromFiles({MakePytestReport({parameterized_title})});
  const Job two_test_job =
      ReadJobFromFiles({MakePytestReport({parameterized_title, "test_b[2023-01-01T00:00:00]"})});
  EXPECT_EQ(single_test_job.executions.at(0).name.title, parameterized_title);
  EXPECT_EQ(single_test_job.executions.at(0).name, two_test_job.executions.at(0).name);
}

}  // namespace
}  // namespace testscope::formats
