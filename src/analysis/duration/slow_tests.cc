#include "analysis/duration/slow_tests.h"

#include <algorithm>
#include <functional>

#include "analysis/core/prefetch.h"
#include "analysis/core/statistics.h"
#include "base/format.h"

namespace testscope::analysis {
namespace {

// Returns the lowest median that is above those of 90% of `members`, or nullopt if fewer than ten
// have timings. Tests that tie with one outside the slowest 10% are below it.
OptionalDuration FindSlowestDecileThreshold(const SuiteMembers& members,
                                            const TestTimings& timings) {
  std::vector<Millis> medians;
  for (const SuiteMember& member : members) {
    const Timing& timing = timings.both_periods[ToUnderlying(member.test)];
    if (timing.sample_count > 0) medians.push_back(timing.median);
  }
  const ptrdiff_t decile_size = std::ssize(medians) / 10;
  if (decile_size == 0) return std::nullopt;
  std::ranges::nth_element(medians, medians.begin() + decile_size, std::greater());
  return medians[decile_size] + Millis(1);
}

}  // namespace

TestTimings MeasureTestTimings(const Timeline& timeline) {
  const auto list_digests = [&](Period period) {
    const std::span<const Entry> entries = timeline.GetEntriesIn(period);
    std::vector<const RunDigest*> runs;
    runs.reserve(entries.size());
    for (const Entry& entry : entries) runs.push_back(entry.results);
    return runs;
  };
  auto [previous, current, both_periods] = timeline.timings->ComputeSplitTimings(
      list_digests(Period::kPrevious), list_digests(Period::kCurrent),
      timeline.catalog->id_limit());
  return {std::move(previous), std::move(current), std::move(both_periods)};
}

TestList ListSlowerTests(const Context& context, const TestTimings& timings) {
  TestList list;
  for (uint32_t id = 0; id < timings.both_periods.size(); ++id) {
    const Timing &previous = timings.previous[id], &current = timings.current[id];
    if (previous.sample_count == 0 || current.sample_count == 0 ||
        !IsSignificantlySlower(previous.median, current.median))
      continue;
    if (!context.MatchesOwner(TestId{id})) continue;
    list.push_back(
        {context.GetTestRef(TestId{id}),
         Format("{} to {}", FormatDuration(previous.median), FormatDuration(current.median)),
         (current.median - previous.median).count()});
  }
  SortByCount(list);
  return list;
}

TestList ListUnstableTimingTests(const Context& context, const TestTimings& timings) {
  TestList list;
  for (uint32_t id = 0; id < timings.both_periods.size(); ++id) {
    const Timing& current = timings.current[id];
    if (!current.IsUnstable() || !context.MatchesOwner(TestId{id})) continue;
    list.push_back(
        {context.GetTestRef(TestId{id}),
         Format("median {}, p95 {}", FormatDuration(current.median), FormatDuration(current.p95)),
         (current.p95 - current.median).count()});
  }
  SortByCount(list);
  return list;
}

TestList ListSlowNeverFailedTests(const Context& context, const std::vector<Suite>& suites,
                                  const TestTimings& timings) {
  constexpr int64_t kMinPassCount = 3;
  // The sets are separate, because adding a set to an equal one is fastest.
  TestSet failed, skipped;
  for (const Entry& entry : context.timeline.GetEntriesSince(Period::kPrevious)) {
    PrefetchTestsAfter(context.timeline, entry, &RunDigest::skipped);
    PrefetchFailuresAfter(context.timeline, entry);
    if (entry.has_failed_tests()) failed |= entry.results->failed;
    skipped |= entry.results->skipped;
  }
  const TestSet failed_or_skipped = failed | skipped;

  TestList list;
  for (const Suite& suite : suites) {
    const OptionalDuration slow_threshold = FindSlowestDecileThreshold(suite.latest, timings);
    if (!slow_threshold) continue;
    for (const auto& [test, verdict, entry] : suite.latest) {
      const Timing& timing = timings.both_periods[ToUnderlying(test)];
      if (timing.sample_count < kMinPassCount || timing.median < *slow_threshold) continue;
      if (failed_or_skipped.Contains(test) || !context.MatchesOwner(test)) continue;
      list.push_back({context.GetTestRef(test),
                      Format("{}, {} runs", FormatDuration(timing.median), timing.sample_count),
                      timing.median.count(), entry->run->id});
    }
  }
  SortByCount(list);
  return list;
}

}  // namespace testscope::analysis
