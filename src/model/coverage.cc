#include "model/coverage.h"

#include <algorithm>

namespace testscope {
namespace {

void SortAndDeduplicate(std::vector<uint32_t>& lines) {
  std::ranges::sort(lines);
  lines.erase(std::ranges::unique(lines).begin(), lines.end());
}

}  // namespace

void MergeCoverage(Coverage& coverage) {
  std::ranges::sort(coverage, {}, &FileCoverage::path);
  Coverage merged;
  for (FileCoverage& file : coverage) {
    if (merged.empty() || merged.back().path != file.path) {
      merged.push_back(std::move(file));
      continue;
    }
    FileCoverage& merged_file = merged.back();
    merged_file.covered.insert(merged_file.covered.end(), file.covered.begin(), file.covered.end());
    merged_file.missed.insert(merged_file.missed.end(), file.missed.begin(), file.missed.end());
  }
  for (FileCoverage& file : merged) {
    SortAndDeduplicate(file.covered);
    SortAndDeduplicate(file.missed);
    std::erase_if(file.missed,
                  [&](uint32_t line) { return std::ranges::binary_search(file.covered, line); });
  }
  coverage = std::move(merged);
}

LineTotals CountLines(const Coverage& coverage) {
  LineTotals totals;
  for (const FileCoverage& file : coverage) {
    totals.covered += std::ssize(file.covered);
    totals.total += std::ssize(file.covered) + std::ssize(file.missed);
  }
  return totals;
}

}  // namespace testscope
