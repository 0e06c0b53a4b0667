#include "analysis/summary/totals.h"

#include <algorithm>

#include "analysis/core/statistics.h"

namespace testscope::analysis {
namespace {

Counts CountOwnedResults(const Context& context, const Entry& entry) {
  if (!context.owned_tests) return entry.counts;
  const RunDigest& results = *entry.results;
  const auto count_owned = [&](const TestSet& tests) {
    return std::ssize(tests & *context.owned_tests);
  };
  const int64_t flaky_count = std::ranges::count_if(
      results.retry_passes,
      [&](const FailureRecord& pass) { return context.MatchesOwner(pass.test); });
  return {.passed = count_owned(results.passed) - flaky_count,
          .failed = count_owned(results.failed),
          .skipped = count_owned(results.skipped),
          .flaky = flaky_count};
}

}  // namespace

Percent Totals::pass_rate() const {
  return ComputePercent(results.passed + results.flaky, results.executed());
}

Percent Totals::retry_rate() const { return ComputePercent(results.flaky, results.executed()); }

Totals ComputeTotals(const Context& context, std::span<const Entry* const> entries) {
  Totals totals{.run_count = std::ssize(entries)};
  for (const Entry* entry : entries) {
    totals.green_runs += entry->passed();
    totals.red_runs += entry->failed();
    const Counts counts = CountOwnedResults(context, *entry);
    totals.results.passed += counts.passed;
    totals.results.failed += counts.failed;
    totals.results.skipped += counts.skipped;
    totals.results.flaky += counts.flaky;
  }
  return totals;
}

}  // namespace testscope::analysis
