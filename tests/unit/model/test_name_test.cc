#include "model/test_name.h"

#include <gtest/gtest.h>

namespace testscope {
namespace {

TEST(ComputeFingerprint, MatchesReporterFingerprints) {
  const std::string login_fingerprint =
      "sha256:bd4d74d1f4438422825fde41813169ca022492ba1ce553044efe3108ab0bd940";
  EXPECT_EQ(ComputeFingerprint({"e2e/auth/login.spec.ts", "auth", "logs in"}), login_fingerprint);
  EXPECT_EQ(ComputeFingerprint({".\\E2E\\Auth\\Login.spec.ts", " auth ", " logs in "}),
            login_fingerprint);
  EXPECT_EQ(
      ComputeFingerprint({"/tests/Cart.test.ts", "cart > totals", "doubles", "b813d8e2f98e5694"}),
      "sha256:1c46a89fe5d8baef798d906d16b2d78bf4625716215ae1265e291ad66a751a1c");
  EXPECT_EQ(ComputeFingerprint({"tests/ÜBER.test.ts", "", "größe ✓"}),
            "sha256:3389f6a984c81dc6e04131c328dc770770f41cd0658a1f43e32d5444c091abb4");
}

TEST(FormatEnvironment, ReturnsCanonicalForm) {
  EXPECT_EQ(FormatEnvironment(ParseEnvironment("OS=mac, browser = firefox,os=linux,empty=")),
            "browser=firefox, os=linux");
}

}  // namespace
}  // namespace testscope
