#include "analysis/search/test_search.h"

#include <algorithm>
#include <utility>

#include "analysis/search/name_search.h"
#include "analysis/search/test_status.h"

namespace testscope::analysis {
namespace {

// Returns the moved or renamed tests of which any name matches `name_search`.
TestSet FindLinkedMatches(const Catalog& catalog, const NameSearch& name_search) {
  std::vector<TestId> tests;
  for (const Link& link : catalog.links()) {
    if (name_search.Matches(catalog.fingerprint(link.previous).name) ||
        name_search.Matches(catalog.fingerprint(link.next).name)) {
      tests.push_back(catalog.test_of(link.next));
    }
  }
  return TestSet::FromIds(std::move(tests));
}

TestSet FilterTests(const TestHistory& test_history, const Catalog& catalog,
                    const TestAttributes& attributes, const TestSearch& search) {
  TestSet tests = CollectTests(test_history);
  if (attributes.owned_tests) tests = tests & *attributes.owned_tests;
  if (search.candidates) tests = tests & *search.candidates;
  if (search.status == Verdict::kFlaky) tests = tests & attributes.flaky;
  const bool filter_by_verdict = search.status && search.status != Verdict::kFlaky;
  if (!filter_by_verdict && search.words.empty()) return tests;
  const auto statuses = FindTestStatuses(test_history, filter_by_verdict ? tests : TestSet());
  const NameSearch name_search(search.words);
  const TestSet linked_matches =
      search.words.empty() ? TestSet() : FindLinkedMatches(catalog, name_search);
  TestSet matching_tests;
  for (const TestId test : tests) {
    if (filter_by_verdict) {
      const auto& [verdict, removed] = statuses[ToUnderlying(test)];
      if (removed || (verdict == Verdict::kFlaky ? Verdict::kPassed : verdict) != search.status)
        continue;
    }
    if (name_search.Matches(catalog.test(test).name) || linked_matches.Contains(test))
      matching_tests.Append(test);
  }
  return matching_tests;
}

// Returns the sort keys for `order`, indexed by TestId. Higher keys sort first.
std::vector<int64_t> ComputeSortKeys(const TestHistory& test_history, const TestSet& tests,
                                     TestOrder order) {
  if (order == TestOrder::kByFailureCount) return CountFailuresByTest(test_history);
  std::vector<int64_t> keys(test_history.id_limit);
  std::ranges::transform(ComputeTestTimings(test_history, tests), keys.begin(),
                         [](const Timing& timing) { return timing.median.count(); });
  return keys;
}

// Returns up to `limit` of `tests` in ascending id order, after skipping `offset` of them.
TestSet SliceTests(const TestSet& tests, size_t offset, size_t limit) {
  TestSet slice;
  for (const TestId test : tests) {
    if (offset > 0) {
      --offset;
      continue;
    }
    if (limit-- == 0) break;
    slice.Append(test);
  }
  return slice;
}

}  // namespace

TestPage SearchTests(const TestHistory& test_history, const Catalog& catalog,
                     const TestAttributes& attributes, const TestSearch& search) {
  const TestSet matching_tests = FilterTests(test_history, catalog, attributes, search);
  if (search.order == TestOrder::kById) {
    return {
        matching_tests.size(),
        BuildTestRecords(test_history, SliceTests(matching_tests, search.offset, search.limit))};
  }
  const auto keys = ComputeSortKeys(test_history, matching_tests, search.order);
  const auto sort_key = [&](TestId test) { return std::pair(-keys[ToUnderlying(test)], test); };
  std::vector<TestId> tests;
  for (const TestId test : matching_tests) tests.push_back(test);
  const auto page_begin = tests.begin() + std::min(search.offset, tests.size());
  const auto page_end = page_begin + std::min<size_t>(search.limit, tests.end() - page_begin);
  std::ranges::nth_element(tests, page_end, {}, sort_key);
  std::ranges::nth_element(tests.begin(), page_begin, page_end, {}, sort_key);
  TestPage page{tests.size(),
                BuildTestRecords(test_history, TestSet::FromIds({page_begin, page_end}))};
  std::ranges::sort(page.records, {},
                    [&](const TestRecord& record) { return sort_key(record.test); });
  return page;
}

}  // namespace testscope::analysis
