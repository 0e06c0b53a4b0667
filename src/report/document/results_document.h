#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analysis/summary/report.h"
#include "model/execution.h"
#include "model/results.h"
#include "report/document/document.h"

namespace testscope::report {

// The number of failures that the text and Markdown formats show with their full message.
inline constexpr size_t kMaxDetailedFailures = 50;

struct ListedResult {
  analysis::TestRef test;
  std::string environment;
  Millis duration{};
  std::string headline;
  Failure failure;  // Set only for the first kMaxDetailedFailures failures.
};

// The results of a set of report files, independent of any history.
struct ResultsSummary {
  Counts counts;
  Millis duration{};
  std::vector<Failure> errors;  // Errors outside any test.
  bool crashed = false;
  std::vector<ListedResult> failed, flaky;
  std::vector<ListedResult> slowest;  // Sorted by descending duration.
};

// Builds a CI job summary, which starts with the counts and the failures. `summary` and `report`
// must describe the same results.
Document BuildResultsDocument(const ResultsSummary& summary, const analysis::Report& report,
                              size_t row_limit);

}  // namespace testscope::report
