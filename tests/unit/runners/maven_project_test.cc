#include "runners/adapters/common/maven_project.h"

#include <gtest/gtest.h>

#include "base/format.h"
#include "runners/execution/scratch.h"

namespace testscope::runners {
namespace {

TEST(ScanMavenProject, AssumesExecutionsUnlessAllParentPomsRuleThemOut) {
  ScratchDirectory scratch;
  const std::filesystem::path directory = scratch.CreateSubdirectory().value();
  const auto write_pom = [&](const char* path, std::string_view parent, std::string_view body) {
    const std::string element = Format(
        "<parent><groupId>com.example</groupId><artifactId>{}</artifactId>"
        "<version>1</version></parent>",
        parent);
    ASSERT_TRUE(WriteScratchFile(
        directory / path, Format("<project>{}{}</project>", parent.empty() ? "" : element, body)));
  };
  const auto has_executions = [&] {
    return ScanMavenProject(directory / "shop", "pom.xml", directory / "repository")
        .has_surefire_executions;
  };
  write_pom("shop/pom.xml", "team", "");
  EXPECT_TRUE(has_executions());
  write_pom("repository/com/example/team/1/team-1.pom", "company", "");
  EXPECT_TRUE(has_executions());
  write_pom("repository/com/example/company/1/company-1.pom", "", "");
  EXPECT_FALSE(has_executions());
  write_pom("repository/com/example/company/1/company-1.pom", "",
            "<plugin><artifactId>maven-surefire-plugin</artifactId>"
            "<executions><execution></execution></executions></plugin>");
  EXPECT_TRUE(has_executions());
}

}  // namespace
}  // namespace testscope::runners
