#include "analysis/patterns/concentration.h"

#include <algorithm>
#include <tuple>

#include "analysis/core/prefetch.h"
#include "analysis/core/statistics.h"
#include "base/text.h"

namespace testscope::analysis {

void MeasureFailureConcentration(const Context& context, Patterns& patterns) {
  struct TestFailureCount {
    TestId test{};
    int64_t failure_count = 0;
    const Entry *first_entry = nullptr, *last_entry = nullptr;
  };
  std::vector<TestFailureCount> tests(context.catalog().id_limit());
  for (const Entry& entry : context.timeline.GetEntriesIn(Period::kCurrent)) {
    PrefetchFailuresAfter(context.timeline, entry);
    if (!entry.has_failed_tests()) continue;
    for (const TestId test : context.FilterByOwner(entry.results->failed)) {
      TestFailureCount& test_failures = tests[ToUnderlying(test)];
      if (test_failures.failure_count++ == 0) test_failures = {test, 1, &entry};
      test_failures.last_entry = &entry;
      ++patterns.failures;
    }
  }
  std::erase_if(tests, [](const TestFailureCount& test_failures) {
    return test_failures.failure_count == 0;
  });
  std::ranges::sort(tests, {}, [](const TestFailureCount& test_failures) {
    return std::tuple(-test_failures.failure_count, test_failures.first_entry, test_failures.test);
  });

  int64_t covered_failure_count = 0;
  for (const auto& [test, failure_count, first_entry, last_entry] : tests) {
    if (covered_failure_count * 100 >= patterns.failures * 60) break;
    covered_failure_count += failure_count;
    patterns.top_tests.push_back({context.GetTestRef(test), FormatCount(failure_count, "failure"),
                                  failure_count, last_entry->run->id});
  }
  patterns.top_share_pct = ComputePercent(covered_failure_count, patterns.failures);
}

}  // namespace testscope::analysis
