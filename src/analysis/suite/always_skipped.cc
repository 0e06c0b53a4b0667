#include "analysis/suite/always_skipped.h"

#include "analysis/core/prefetch.h"
#include "base/text.h"

namespace testscope::analysis {

TestList ListAlwaysSkippedTests(const Context& context, const std::vector<Suite>& suites) {
  constexpr int64_t kMinSkipCount = 3;
  std::vector<uint32_t> skip_counts(context.catalog().id_limit());
  const std::span<const Entry> entries = context.timeline.GetEntriesIn(Period::kCurrent);
  TestSet only_skipped;
  for (const Entry& entry : entries) {
    PrefetchTestsAfter(context.timeline, entry, &RunDigest::skipped);
    for (const TestId test : entry.results->skipped) ++skip_counts[ToUnderlying(test)];
    only_skipped |= entry.results->skipped;
  }
  for (const Entry& entry : entries) {
    if (only_skipped.empty()) break;
    PrefetchTestsAfter(context.timeline, entry, &RunDigest::skipped);
    if (entry.results->skipped.Includes(only_skipped)) continue;
    only_skipped = only_skipped - entry.results->passed - entry.results->failed;
  }
  TestList list;
  for (const Suite& suite : suites) {
    for (const auto& [test, verdict, entry] : suite.latest) {
      const int64_t skip_count = skip_counts[ToUnderlying(test)];
      if (skip_count < kMinSkipCount || !only_skipped.Contains(test) || !context.MatchesOwner(test))
        continue;
      list.push_back({context.GetTestRef(test), "skipped in " + FormatCount(skip_count, "run"),
                      skip_count, entry->run->id});
    }
  }
  SortByCount(list);
  return list;
}

}  // namespace testscope::analysis
