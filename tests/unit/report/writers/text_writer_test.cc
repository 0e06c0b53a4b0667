#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "report/writers/writers.h"

namespace testscope::report {
namespace {

TEST(TextWriter, EscapesCiCommandsAtLineStart) {
  Table table{.title = "Tests", .columns = {{.heading = "Test", .unit = Unit::kName}}};
  table.rows.emplace_back().emplace_back("::error::row");
  Document document{.title = "::error::title"};
  document.summary.push_back(std::string(35, 'x') + " ::error::wrapped");
  document.sections.push_back({.title = "Tests"});
  document.sections.back().AddTable(table);
  const std::string text = WriteText(document, 40, false);
  EXPECT_THAT(text, testing::StartsWith("'::error::title\n"));
  EXPECT_THAT(text, testing::HasSubstr("\n   '::error::wrapped\n"));
  EXPECT_THAT(text, testing::HasSubstr("\n '::error::row\n"));
}

}  // namespace
}  // namespace testscope::report
