#include "analysis/flakiness/flaky_tests.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>

#include "analysis/core/prefetch.h"
#include "analysis/flakiness/flake_assessment.h"
#include "analysis/flakiness/flake_rate.h"

namespace testscope::analysis {
namespace {

constexpr size_t kMaxHistoryLength = 30;

struct OutcomeCounts {
  uint32_t passed = 0, failed = 0, flips = 0;
  uint32_t series_count = 0;  // Number of (lane, branch) pairs in which the test was executed.
};

// Returns the outcome counts of `tests`, indexed by TestId.
std::vector<OutcomeCounts> CountOutcomes(const Timeline& timeline, const TestSet& tests) {
  struct Series {
    TestSet executed;
    TestSet failing;  // The tests whose latest outcome is a failure.
  };
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, Series> series_by_key;
  std::vector<OutcomeCounts> outcomes(timeline.catalog->id_limit());
  for (const Entry& entry : timeline.GetEntriesSince(Period::kPrevious)) {
    PrefetchTestsAfter(timeline, entry, &RunDigest::passed);
    PrefetchFailuresAfter(timeline, entry);
    const TestSet passed = tests & entry.results->passed, failed = entry.results->failed & tests;
    Series& series = series_by_key[{entry.lane, entry.branch_index}];
    for (const TestId test : passed) ++outcomes[ToUnderlying(test)].passed;
    if (!failed.empty() || !series.failing.empty()) {
      for (const TestId test : failed) ++outcomes[ToUnderlying(test)].failed;
      for (const TestId test :
           ((failed & series.executed) - series.failing) | (series.failing & passed))
        ++outcomes[ToUnderlying(test)].flips;
      series.failing = (series.failing - passed) | failed;
    }
    series.executed |= passed;
    series.executed |= failed;
  }
  for (const auto& [key, series] : series_by_key) {
    for (const TestId test : series.executed) ++outcomes[ToUnderlying(test)].series_count;
  }
  return outcomes;
}

// Sets the recent verdicts and the last failure message of each of `items`, iterating from the
// newest run until all are complete.
void AddRecentHistory(const Timeline& timeline, const TestSet& tests,
                      std::vector<FlakyTest>& items) {
  std::vector<FlakyTest*> by_test(timeline.catalog->id_limit());
  for (FlakyTest& item : items) {
    by_test[ToUnderlying(item.test.id)] = &item;
    item.history.reserve(kMaxHistoryLength);
  }
  const auto get_item = [&](TestId test) -> FlakyTest& { return *by_test[ToUnderlying(test)]; };
  TestSet tests_needing_verdicts = tests, tests_needing_message = tests;
  const std::span<const Entry> entries = timeline.GetEntriesSince(Period::kPrevious);
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    if (tests_needing_verdicts.empty() && tests_needing_message.empty()) break;
    const RunDigest& results = *entry->results;
    TestSet completed_tests;
    const TestSet tests_with_failed_attempts = results.GetTestsWithFailedAttempts();
    const TestSet clean_tests =
        (tests_needing_verdicts & results.passed) - tests_with_failed_attempts;
    auto next_clean_test = clean_tests.begin();
    for (const TestId test : results.FilterPresentTests(tests_needing_verdicts)) {
      const bool is_clean = next_clean_test != clean_tests.end() && *next_clean_test == test;
      if (is_clean) ++next_clean_test;
      std::vector<RunVerdict>& history = get_item(test).history;
      history.push_back({entry->run->id, is_clean ? Verdict::kPassed : results.GetVerdict(test)});
      if (history.size() == kMaxHistoryLength) completed_tests.Append(test);
    }
    tests_needing_verdicts = tests_needing_verdicts - completed_tests;

    TestSet tests_with_failures = tests_with_failed_attempts & tests_needing_message;
    if (entry->is_outage) tests_with_failures = tests_with_failures - results.failed;
    for (const TestId test : tests_with_failures) {
      get_item(test).message = results.GetFailureMessage(test)->text;
      get_item(test).message_run = entry->run->id;
    }
    tests_needing_message = tests_needing_message - tests_with_failures;
  }
  for (FlakyTest& item : items) std::ranges::reverse(item.history);
}

// One branch's runs cannot show whether a flake of all branches is resolved.
bool IsFlakeResolvedIn(const Context& context, TestId test) {
  const bool uses_all_branches =
      context.all_branches != nullptr && context.all_branches->classification.IsFlaky(test);
  const Context& source = uses_all_branches ? *context.all_branches : context;
  return AssessFlake(source.GetFlakyHistories().at(test), nullptr, source.timeline.trunk).status ==
         FlakeStatus::kResolved;
}

std::vector<FlakyTest> DescribeFlakyTests(const Context& context, OwnerLookup& owners) {
  const TestSet tests = context.FilterByOwner(context.classification.flaky);
  if (tests.empty()) return {};
  const std::vector<OutcomeCounts> outcomes = CountOutcomes(context.timeline, tests);
  const std::vector<FlakeRate> rates = EstimateFlakeRates(context.timeline, tests);
  std::vector<FlakyTest> items;
  for (const TestId test : tests) {
    const auto [passed, failed, flips, series_count] = outcomes[ToUnderlying(test)];
    items.push_back(
        {.test = context.GetTestRef(test),
         .evidence = context.classification.evidence[ToUnderlying(test)],
         .passed = passed,
         .failed = failed,
         .flips = flips,
         .flip_rate = static_cast<double>(flips) / std::max(1U, passed + failed - series_count),
         .owners = owners.GetOwners(test),
         .is_resolved = IsFlakeResolvedIn(context, test),
         .flake_rate = rates[ToUnderlying(test)]});
  }
  AddRecentHistory(context.timeline, tests, items);
  return items;
}

std::vector<BrokenTest> DescribeBrokenTests(const Context& context, OwnerLookup& owners) {
  std::map<TestId, const FailureStreak*> longest_streak_by_test;
  for (const FailureStreak& streak : context.streaks.all) {
    if (!IndicatesBrokenTest(streak, context.timeline) ||
        streak.state == FailureStreak::State::kRemoved)
      continue;
    if (!context.MatchesOwner(streak.test)) continue;
    const FailureStreak*& longest_streak = longest_streak_by_test[streak.test];
    if (longest_streak == nullptr || streak.failure_count > longest_streak->failure_count)
      longest_streak = &streak;
  }
  std::vector<BrokenTest> broken;
  broken.reserve(longest_streak_by_test.size());
  for (const auto& [test, streak] : longest_streak_by_test) {
    broken.push_back({.test = context.GetTestRef(test),
                      .environment = streak->last_failure->run->environment,
                      .failing_runs = streak->failure_count,
                      .since = streak->first_failure->start(),
                      .message = streak->last_failure->results->GetFailureMessage(test)->text,
                      .run = streak->last_failure->run->id,
                      .owners = owners.GetOwners(test)});
  }
  std::ranges::sort(broken, [](const BrokenTest& a, const BrokenTest& b) {
    return std::tie(b.failing_runs, a.test) < std::tie(a.failing_runs, b.test);
  });
  return broken;
}

}  // namespace

FlakyList ListFlakyTests(const Context& context) {
  OwnerLookup owners(context.codeowners, context.catalog());
  FlakyList list{.classified_from = context.query().previous_from(),
                 .until = context.query().until,
                 .items = DescribeFlakyTests(context, owners),
                 .broken = DescribeBrokenTests(context, owners)};
  TestSet analyzed_tests;
  absl::flat_hash_set<uint64_t> test_set_hashes;
  for (const Entry& entry : context.timeline.GetEntriesSince(Period::kPrevious)) {
    __builtin_prefetch(
        &GetElementAhead(context.timeline.entries, context.timeline.IndexOf(entry), 16)
             .results->test_set_hash);
    list.runs_analyzed += entry.has_results();
    if (test_set_hashes.insert(entry.results->test_set_hash).second)
      analyzed_tests |= entry.results->tests();
  }
  list.tests_analyzed = static_cast<int64_t>(context.FilterByOwner(analyzed_tests).size());
  return list;
}

void RankByCost(const FlakyCosts& costs, std::vector<FlakyTest>& items) {
  for (FlakyTest& item : items) {
    if (const auto cost = costs.by_test.find(item.test.id); cost != costs.by_test.end())
      item.cost = cost->second;
  }
  std::ranges::sort(items, [](const FlakyTest& a, const FlakyTest& b) {
    const auto sort_key = [](const FlakyTest& item) {
      return std::tuple(item.cost.total_ms(), item.cost.red_runs, item.evidence.retry_passes,
                        item.flip_rate);
    };
    return sort_key(a) != sort_key(b) ? sort_key(a) > sort_key(b) : a.test < b.test;
  });
}

std::vector<RatedTest> RankByFlakeRate(const Context& context) {
  TestSet tests;
  for (const Entry& entry : context.timeline.GetEntriesSince(Period::kPrevious)) {
    if (entry.has_failed_attempts() && !entry.is_outage)
      tests |= entry.results->GetTestsWithFailedAttempts();
  }
  tests = context.FilterByOwner(tests);
  const std::vector<FlakeRate> rates = EstimateFlakeRates(context.timeline, tests);
  std::vector<RatedTest> ranked;
  for (const TestId test : tests) {
    ranked.push_back({context.GetTestRef(test), rates[ToUnderlying(test)],
                      context.classification.IsFlaky(test),
                      context.classification.broken.Contains(test)});
  }
  std::ranges::sort(ranked, [](const RatedTest& a, const RatedTest& b) {
    return std::tie(b.flake_rate.rate, a.test) < std::tie(a.flake_rate.rate, b.test);
  });
  return ranked;
}

}  // namespace testscope::analysis
