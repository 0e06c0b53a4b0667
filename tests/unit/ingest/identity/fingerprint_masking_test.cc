#include <gtest/gtest.h>

#include <string>

#include "ingest/jobs/sanitize.h"

namespace testscope::ingest {
namespace {

std::string GetSanitizedFingerprint(const std::string& fingerprint) {
  Execution execution{.name = {.title = "pays", .fingerprint = fingerprint}};
  Sanitize(execution);
  return execution.name.fingerprint;
}

TEST(FingerprintMaskingTest, KeepsSha256Fingerprint) {
  const std::string fingerprint = HashFingerprint("pays");
  EXPECT_EQ(GetSanitizedFingerprint(fingerprint), fingerprint);
}

TEST(FingerprintMaskingTest, HashesSecretWithPrefixAndLengthOfSha256Fingerprint) {
  const std::string fingerprint = "sha256:ghp_" + std::string(60, 'a');
  EXPECT_EQ(GetSanitizedFingerprint(fingerprint), HashFingerprint(fingerprint));
}

}  // namespace
}  // namespace testscope::ingest
