// Fuzzes the block and record decoders directly, because the compression and checksum layers would
// reject most inputs.
#include <algorithm>
#include <cstdint>
#include <string_view>

#include "ingest/jobs/job_plan.h"
#include "ingest/jobs/sanitize.h"
#include "ingest/spans/assemble.h"
#include "model/catalog.h"
#include "model/run.h"
#include "store/codec/attempts_block.h"
#include "store/codec/block.h"
#include "store/codec/columns.h"
#include "store/codec/job_file.h"
#include "store/codec/span_set.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace testscope;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const std::string block = store::CompressBlock(bytes);
  std::ignore = store::DecodeRecord<Run>(bytes);
  std::ignore = store::DecodeRecord<Failure>(bytes);
  std::ignore = store::DecodeRecord<Fingerprint>(bytes);
  std::ignore = store::DecodeRecord<store::JobHeader>(bytes);
  std::ignore = store::DecodeRecord<std::vector<store::AttemptExtras>>(bytes);
  if (const auto spans = store::DecodeRecord<store::SpanSet>(bytes)) ingest::AssembleJobs({*spans});
  if (Results results; store::DecodeResults(block, results)) store::EncodeResults(results);
  // The first byte divides the input between the two parts of a version 2 block of attempts.
  const size_t failed_part_size = bytes.empty() ? 0 : std::min<size_t>(data[0], size - 1);
  const std::string_view parts = bytes.substr(bytes.empty() ? 0 : 1);
  store::ColumnWriter split_block;
  split_block.WriteByte(2);
  split_block.WriteString(store::CompressBlock(parts.substr(0, failed_part_size)));
  for (const std::string& attempts_block :
       {block, std::string(bytes),
        split_block.bytes() + store::CompressBlock(parts.substr(failed_part_size))}) {
    if (const auto attempts = store::DecodeAttempts(attempts_block))
      store::EncodeAttempts(*attempts);
    std::ignore = store::DecodeFailedAttempts(attempts_block);
  }
  if (const auto known_tests = store::DecodeKnownTests(block))
    store::EncodeKnownTests(*known_tests);
  if (auto job = store::DecodeJob(block); job && ingest::Sanitize(*job))
    ingest::PlanJob(std::move(*job), Instant());
  return 0;
}
