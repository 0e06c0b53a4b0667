#include "api/convert/upload_receipt.h"

namespace testscope::api {

UploadReceipt ToUploadReceipt(const ingest::Receipt& receipt) {
  return {.run_id = receipt.run,
          .status = receipt.failed ? UploadStatus::kFailed : UploadStatus::kPassed,
          .deduplicated = receipt.deduplicated,
          .counts = ToTestCounts(receipt.counts),
          .quarantined = receipt.quarantined_count,
          .excused = receipt.excused,
          .project = receipt.project,
          .on_default_branch = receipt.on_default_branch,
          .warnings =
              receipt.warnings.empty() ? Omittable<std::vector<std::string>>() : receipt.warnings};
}

ingest::Receipt FromUploadReceipt(const UploadReceipt& receipt) {
  const TestCounts& counts = receipt.counts;
  return {.project = receipt.project,
          .run = receipt.run_id,
          .failed = receipt.status == UploadStatus::kFailed,
          .deduplicated = receipt.deduplicated,
          .on_default_branch = receipt.on_default_branch,
          .counts = {counts.passed, counts.failed, counts.skipped, counts.flaky},
          .quarantined_count = receipt.quarantined,
          .excused = receipt.excused,
          .warnings = receipt.warnings.value_or(std::vector<std::string>())};
}

}  // namespace testscope::api
