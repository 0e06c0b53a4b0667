#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/sql/database.h"

namespace testscope::store {

struct VerificationResult {
  int64_t project_count = 0;
  int64_t run_count = 0;
  int64_t result_count = 0;
  int64_t artifact_count = 0;
  std::vector<std::string> problems;  // Each message starts with the affected item.
};

// Reads the entire store, which may be in use, and verifies every checksum. Corruption is reported
// in `problems`; only an unavailable database is an error. Artifacts in a bucket are not checked.
Result<VerificationResult> VerifyStore(Database& database);

}  // namespace testscope::store
