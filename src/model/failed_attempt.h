#pragma once

#include <cstdint>
#include <string>

#include "model/ids.h"

namespace testscope {

// An attempt that failed, or that its producer reported as flaky.
struct FailedAttempt {
  FingerprintId fingerprint{};
  int64_t failure_hash = 0;  // The key of the stored Failure, or 0 if none was reported.
  std::string headline;

  bool operator==(const FailedAttempt&) const = default;
};

}  // namespace testscope
