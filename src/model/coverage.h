#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace testscope {

struct FileCoverage {
  std::string path;
  std::vector<uint32_t> covered;  // Line numbers.
  std::vector<uint32_t> missed;

  bool operator==(const FileCoverage&) const = default;
};
using Coverage = std::vector<FileCoverage>;

struct LineTotals {
  int64_t covered = 0;
  int64_t total = 0;

  bool operator==(const LineTotals&) const = default;
};

// Merges entries with the same path and sorts paths and lines. A line is covered if any entry
// covers it.
void MergeCoverage(Coverage& coverage);

// Counts the covered and total lines. `coverage` must have been merged by MergeCoverage.
LineTotals CountLines(const Coverage& coverage);

}  // namespace testscope
