#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "collector/runtime/interrupt_handler.h"

namespace testscope::collector {

using ProgressCallback = std::function<void(std::string_view message)>;

struct BinaryOptions {
  std::string path;  // The value of --collector-bin; may be empty.
  bool offline = false;
};

// Returns the absolute path of the Collector executable. Tries --collector-bin,
// OTEL_TEST_COLLECTOR_BIN, the cache and PATH in that order, and otherwise downloads, verifies and
// caches the pinned official release.
Result<std::filesystem::path> LocateCollector(const BinaryOptions& options,
                                              const InterruptHandler& interrupt_handler,
                                              const ProgressCallback& report_progress);

}  // namespace testscope::collector
