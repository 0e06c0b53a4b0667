#include "formats/workspace.h"

#include <gtest/gtest.h>

#include <string>

namespace testscope::formats {
namespace {

TEST(Workspace, RemovesCheckoutDirectoryPrefix) {
  for (const char* root :
       {"/home/runner/work/shop/shop/", "/__w/shop/shop/", R"(D:\a\shop\shop\)",
        "/home/vsts/work/1/s/", "/opt/actions-runner/_work/shop/shop/", "/builds/acme/shop/",
        "/builds/zx9/3/acme/shop/", "/var/lib/buildkite-agent/builds/host-1/acme/shop/",
        "/home/circleci/project/", "/var/lib/jenkins/workspace/shop@2/", "/srv/ci/job-1234/",
        "file:///my/checkout/", "./"}) {
    EXPECT_EQ(MakeRelativeToWorkspace(std::string(root) + "tests/v-2/a.py", "/my/checkout"),
              "tests/v-2/a.py");
  }
  EXPECT_EQ(MakeRelativeToWorkspace("/my/checkout2/a.py", "/my/checkout"), "my/checkout2/a.py");
}

}  // namespace
}  // namespace testscope::formats
