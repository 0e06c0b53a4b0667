// Seeds: tests/samples/reports tests/samples/coverage

#include <cstddef>
#include <cstdint>
#include <string>

#include "app/upload/upload.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  testscope::app::Upload upload("/work");
  const std::string bytes(data, data + size);
  // The input is added twice so that merging of report files is also covered.
  for (const char* name : {"a", "b"}) {
    upload.AddReport(name, bytes, testscope::app::Upload::Origin::kExplicit);
  }
  static_cast<void>(upload.Prepare({}, testscope::Instant()));
  return 0;
}
