// Seeds: tests/unit/formats/batches

#include "formats/json/flakemetry_batch.h"
#include "ingest/jobs/sanitize.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (auto job = testscope::formats::ReadFlakemetryBatch({data, data + size})) {
    std::ignore = testscope::ingest::Sanitize(*job);
  }
  return 0;
}
