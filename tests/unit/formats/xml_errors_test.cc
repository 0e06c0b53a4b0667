#include <gmock/gmock.h>

#include "formats/report.h"

namespace testscope::formats {
namespace {

TEST(XmlErrorsTest, LocatesErrorAfterTextThatTheParserRewrites) {
  const auto report = ReadReport(
      "<testsuite\nname='a &amp; b'>\r\n<testcase\nname='c'>&lt;\r\n</testcase>\n "
      "<1/></testsuite>");
  ASSERT_FALSE(report);
  EXPECT_EQ(report.error().message,
            "invalid XML at line 6, column 3: could not determine tag type");
}

TEST(XmlErrorsTest, ReportsTruncation) {
  const auto report = ReadReport("<testsuite>\n<testcase name='a'/>\n<testcase name='b");
  ASSERT_FALSE(report);
  EXPECT_THAT(report.error().message, testing::StartsWith("invalid XML at line 3, column "));
  EXPECT_THAT(report.error().message, testing::EndsWith("the file seems to be truncated"));
}

}  // namespace
}  // namespace testscope::formats
