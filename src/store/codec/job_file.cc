#include "store/codec/job_file.h"

#include "store/codec/block.h"

namespace testscope::store {

std::string EncodeJob(const Job& job) { return EncodeRecordBlock(job); }

Result<Job> DecodeJob(std::string_view bytes, size_t max_bytes) {
  const auto record = DecompressBlock(bytes, max_bytes);
  auto job = record ? DecodeRecord<Job>(*record, max_bytes) : std::unexpected(record.error());
  if (job) return job;
  if (job.error().kind == ErrorKind::kTooLarge) {
    return Fail(ErrorKind::kTooLarge, "the job takes over {} MiB once decoded; send it in shards",
                max_bytes >> 20);
  }
  return InvalidInput("the data is not a Testscope job: {}", job.error().message);
}

}  // namespace testscope::store
