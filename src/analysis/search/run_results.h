#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/catalog.h"
#include "model/results.h"

namespace testscope::analysis {

// The result of one test in a run, with the fingerprint that the test had in that run.
struct TestResult {
  FingerprintId fingerprint{};
  Verdict verdict = Verdict::kPassed;
  Millis duration{};
  std::string message;  // The message of the last failed attempt.
};

TestResult GetTestResult(const Results& results, size_t index);

// The filters and sort order of SearchResults. An empty filter matches everything.
struct ResultSearch {
  std::optional<Verdict> verdict;
  std::string words;  // The search text for NameSearch.
  std::optional<std::string> signature;
  bool slowest_first = false;  // If false, the worst verdict comes first.
};

// Returns the indexes of the `results` that match `search`.
std::vector<uint32_t> SearchResults(const Results& results, const Catalog& catalog,
                                    const ResultSearch& search);

// Returns the index in `results` of each test's result, or results.size() for an absent test. The
// vector is indexed by TestId.
std::vector<uint32_t> IndexResultsByTest(const Results& results, const Catalog& catalog);

}  // namespace testscope::analysis
