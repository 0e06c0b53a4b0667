#include "analysis/summary/build_report.h"

#include "analysis/delivery/delivery.h"
#include "analysis/duration/slow_tests.h"
#include "analysis/failures/changes.h"
#include "analysis/flakiness/flaky_tests.h"
#include "analysis/ownership/teams.h"
#include "analysis/patterns/bug_detection.h"
#include "analysis/patterns/concentration.h"
#include "analysis/patterns/repeated_errors.h"
#include "analysis/patterns/run_groups.h"
#include "analysis/suite/always_skipped.h"
#include "analysis/suite/suite_size.h"
#include "analysis/summary/kpis.h"
#include "analysis/summary/totals.h"
#include "analysis/summary/trend.h"
#include "base/parallel.h"

namespace testscope::analysis {
namespace {

// Sets `signal`, and `costs` to those of the current period.
Status MeasureSignal(const Context& context, Signal& signal, FlakyCosts& costs) {
  const std::vector<FailedRunCause> failed_runs = TRY(FindFailureCauses(context, Period::kCurrent));
  const std::vector<FailedRunCause> previous_failed_runs =
      TRY(FindFailureCauses(context, Period::kPrevious));
  costs = ComputeFlakyCosts(context, Period::kCurrent, failed_runs);
  CountFailureCauses(context, failed_runs, previous_failed_runs, signal);
  AddCostsToSignal(context, costs,
                   ComputeFlakyCosts(context, Period::kPrevious, previous_failed_runs), signal);
  return {};
}

void AddSlowNeverFailedTests(const Context& context, const std::vector<Suite>& suites,
                             const TestTimings& timings, Hygiene& hygiene) {
  hygiene.slow_never_failed = ListSlowNeverFailedTests(context, suites, timings);
  for (const ListedTest& slow_test : hygiene.slow_never_failed)
    hygiene.slow_never_failed_time += Millis(slow_test.count);
}

Status AddPatterns(const Context& context, const TimeZone& time_zone, Patterns& patterns) {
  MeasureFailureConcentration(context, patterns);
  patterns.repeated_errors = TRY(ListRepeatedErrors(context));
  const Totals totals = ComputeTotals(context, context.timeline.all.GetEntriesIn(Period::kCurrent));
  patterns.retried = totals.results.flaky;
  patterns.executed = totals.results.executed();
  patterns.retry_pct = totals.retry_rate();
  patterns.prev_retry_pct =
      ComputeTotals(context, context.timeline.all.GetEntriesIn(Period::kPrevious)).retry_rate();
  GroupRunsByTimeAndEnvironment(context.timeline, time_zone, patterns);
  return ListBugDetectingTests(context, patterns);
}

}  // namespace

Result<Report> BuildReport(const Context& context) {
  const TimeZone time_zone = TRY(TimeZone::Find(context.query().time_zone));
  const std::vector<Suite> suites = FindSuites(context.timeline);
  Report report{.query = context.query()};
  constexpr size_t kItemCostInResults = 40;
  const size_t work =
      (context.catalog().id_limit() + context.timeline.entries.size()) * kItemCostInResults;
  FlakyCosts costs;
  TestTimings timings;
  Status signal_status, patterns_status;
  // The tasks write separate fields of `report`. The longest ones come first.
  RunTasksInParallel(
      work, {[&] { timings = MeasureTestTimings(context.timeline); },
             [&] { signal_status = MeasureSignal(context, report.signal, costs); },
             [&] { report.flaky = ListFlakyTests(context); },
             [&] { report.delivery = MeasureDelivery(context); },
             [&] {
               patterns_status = AddPatterns(context, time_zone, report.patterns);
               BuildTrend(context, time_zone, report);
             },
             [&] { report.hygiene.always_skipped = ListAlwaysSkippedTests(context, suites); },
             [&] {
               MeasureSuiteSize(context, suites, report.hygiene);
               report.still_failing = ListStillFailingTests(context, suites);
               report.fixed = ListFixedTests(context, suites);
             }});
  TRY(std::move(signal_status));
  TRY(std::move(patterns_status));
  RankByCost(costs, report.flaky.items);
  RunTasksInParallel(
      work, {[&] { AddSlowNeverFailedTests(context, suites, timings, report.hygiene); },
             [&] { report.slower = ListSlowerTests(context, timings); },
             [&] { report.patterns.unstable_timing = ListUnstableTimingTests(context, timings); },
             [&] { report.teams = GroupByOwner(context, suites, report.delivery, report.flaky); },
             [&] { report.newly_flaky = ListNewlyFlakyTests(context, report.flaky); }});
  AddKpisAndFindings(context, suites, report);
  return report;
}

Result<FlakyList> BuildFlakyList(const Context& context) {
  const std::vector<FailedRunCause> failed_runs = TRY(FindFailureCauses(context, Period::kCurrent));
  FlakyList list = ListFlakyTests(context);
  RankByCost(ComputeFlakyCosts(context, Period::kCurrent, failed_runs), list.items);
  return list;
}

}  // namespace testscope::analysis
