#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "model/history.h"

namespace testscope::analysis {

// Returns the typical total test duration of each of `files` in milliseconds: at least 1, or 0 for
// a file without history. A path matches a recorded path if either is a suffix of the other or if
// it is a parent directory of the recorded path. It also matches a suite or class name that
// corresponds to it. Empty `cycles` selects all cycles.
Result<std::vector<int64_t>> EstimateFileDurations(const History& history,
                                                   std::span<const std::string> files,
                                                   std::span<const std::string> cycles);

// Returns for each of `tests` the index of the one of `files` that contains it, or `files.size()`.
std::vector<size_t> MatchTestsToFiles(const Catalog& catalog, std::span<const TestId> tests,
                                      std::span<const std::string> files);

}  // namespace testscope::analysis
