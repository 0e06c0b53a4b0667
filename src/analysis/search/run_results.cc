#include "analysis/search/run_results.h"

#include <algorithm>

#include "analysis/failures/signature.h"
#include "analysis/search/name_search.h"

namespace testscope::analysis {

TestResult GetTestResult(const Results& results, size_t index) {
  const FailureDetails* failure_details =
      results.verdict[index] >= Verdict::kFlaky ? results.FindFailureDetails(index) : nullptr;
  return {results.fingerprint[index], results.verdict[index], Millis(results.duration_ms[index]),
          failure_details != nullptr ? failure_details->message : ""};
}

std::vector<uint32_t> SearchResults(const Results& results, const Catalog& catalog,
                                    const ResultSearch& search) {
  const NameSearch name_search(search.words);
  std::vector<uint32_t> matching_indexes;
  for (const Verdict verdict :
       {Verdict::kFailed, Verdict::kFlaky, Verdict::kPassed, Verdict::kSkipped}) {
    if (search.verdict.value_or(verdict) != verdict) continue;
    for (uint32_t index = 0; index < results.size(); ++index) {
      if (results.verdict[index] == verdict &&
          name_search.Matches(catalog.fingerprint(results.fingerprint[index]).name) &&
          (!search.signature ||
           ComputeSignature(GetTestResult(results, index).message) == *search.signature)) {
        matching_indexes.push_back(index);
      }
    }
  }
  if (search.slowest_first) {
    std::ranges::stable_sort(matching_indexes, std::greater(),
                             [&](uint32_t index) { return results.duration_ms[index]; });
  }
  return matching_indexes;
}

std::vector<uint32_t> IndexResultsByTest(const Results& results, const Catalog& catalog) {
  std::vector<uint32_t> indexes(catalog.id_limit(), results.size());
  for (uint32_t index = 0; index < results.size(); ++index) {
    uint32_t& result_index = indexes[ToUnderlying(catalog.test_of(results.fingerprint[index]))];
    if (result_index == results.size() || results.verdict[result_index] < results.verdict[index])
      result_index = index;
  }
  return indexes;
}

}  // namespace testscope::analysis
