#pragma once

#include <string>
#include <vector>

#include "api/types/counts.h"

namespace testscope::api {

enum class UploadStatus : uint8_t { kPassed, kFailed };
BOOST_DESCRIBE_ENUM(UploadStatus, kPassed, kFailed)

// The result of recording one job, or the total over the jobs of OTLP files.
struct UploadReceipt {
  RunId run_id{};  // The first run, if the job spans several environments.
  UploadStatus status{};
  bool deduplicated = false;  // True if the job was already stored.
  TestCounts counts;
  int64_t quarantined = 0;  // The number of failed tests that are quarantined.
  // True if only quarantined tests failed, with no crash or missing tests.
  bool excused = false;
  std::string project;
  bool on_default_branch = false;
  Omittable<std::vector<std::string>> warnings;
};
BOOST_DESCRIBE_STRUCT(UploadReceipt, (),
                      (run_id, status, deduplicated, counts, quarantined, excused, project,
                       on_default_branch, warnings))

}  // namespace testscope::api
