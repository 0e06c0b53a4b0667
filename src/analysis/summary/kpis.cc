#include "analysis/summary/kpis.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "analysis/core/statistics.h"
#include "analysis/suite/line_coverage.h"
#include "analysis/summary/totals.h"
#include "base/format.h"

namespace testscope::analysis {
namespace {

// The test counts of one cycle, or of all cycles.
struct TestCounts {
  Counts latest;
  int64_t failing = 0, flaky = 0, newly_flaky = 0, fixed = 0, slower = 0;
};

class TestCountsByCycle {
 public:
  TestCountsByCycle(const Context& context, const std::vector<Suite>& suites,
                    const Report& report) {
    for (const Suite& suite : suites) {
      TestCounts& cycle = by_cycle_[suite.cycle->cycle];
      for (const SuiteMember& member : suite.latest) {
        if (!context.MatchesOwner(member.test)) continue;
        for (TestCounts* counts : {&cycle, &all_}) {
          counts->latest.Add(member.verdict);
          counts->flaky += context.classification.IsFlaky(member.test);
        }
      }
    }
    CountListedTests(report.still_failing, &TestCounts::failing);
    CountListedTests(report.newly_flaky, &TestCounts::newly_flaky);
    CountListedTests(report.fixed, &TestCounts::fixed);
    CountListedTests(report.slower, &TestCounts::slower);
  }

  const TestCounts& all() const { return all_; }
  const TestCounts& GetCycleCounts(std::string_view cycle) const { return by_cycle_.at(cycle); }

 private:
  void CountListedTests(const TestList& list, int64_t TestCounts::* counter_field) {
    all_.*counter_field = std::ssize(list);
    for (const ListedTest& listed_test : list)
      ++(by_cycle_[listed_test.test.cycle()].*counter_field);
  }

  TestCounts all_;
  std::map<std::string_view, TestCounts> by_cycle_;
};

// Omits the components that have nothing to count.
std::vector<HealthComponent> ListHealthComponents(const Totals& totals, const TestCounts& tests) {
  if (totals.run_count == 0) return {};
  const Counts& latest = tests.latest;
  // A failing test whose stage is pending is not among the latest verdicts.
  const int64_t executed_count = latest.executed() - latest.failed + tests.failing;
  std::vector<HealthComponent> components = {
      {"Failing tests", 30, 1, tests.failing, executed_count},
      {"Red runs", 20, 1, totals.red_runs, totals.red_runs + totals.green_runs},
      {"Flaky tests", 20, 10, tests.flaky, latest.tests()},
      {"Tests that got slower", 10, 5, tests.slower, latest.tests()},
      {"Skipped tests", 10, 3, latest.skipped, latest.tests()}};
  std::erase_if(components, [](const HealthComponent& item) { return item.total_count == 0; });
  for (HealthComponent& item : components) {
    const double percent = ComputePercent(item.affected_count, item.total_count).value_or(0);
    item.score = std::max(0.0, 100 - percent * item.points_per_percent);
  }
  return components;
}

std::optional<int> ComputeHealthScore(const Totals& totals,
                                      const std::vector<HealthComponent>& components) {
  double weighted_score = 0, total_weight = 0;
  for (const HealthComponent& component : components) {
    weighted_score += component.weight * component.score;
    total_weight += component.weight;
  }
  if (total_weight == 0) return std::nullopt;
  const auto score = static_cast<int>(std::lround(weighted_score / total_weight));
  constexpr int kHighestFailingScore = 59;  // See GetHealthGrade.
  return totals.green_runs > 0 ? score : std::min(score, kHighestFailingScore);
}

Kpis ComputeKpis(const Context& context, const Scope& scope, const TestCounts& tests) {
  const Totals current = ComputeTotals(context, scope.GetEntriesIn(Period::kCurrent));
  const Totals previous = ComputeTotals(context, scope.GetEntriesIn(Period::kPrevious));
  const std::vector<HealthComponent> components = ListHealthComponents(current, tests);
  return {.health_score = ComputeHealthScore(current, components),
          .health_components = components,
          .pass_rate = current.pass_rate(),
          .prev_pass_rate = previous.pass_rate(),
          .runs = current.run_count,
          .prev_runs = previous.run_count,
          .green_runs = current.green_runs,
          .prev_green_runs = previous.green_runs,
          .red_runs = current.red_runs,
          .prev_red_runs = previous.red_runs,
          .coverage_pct = ComputeLatestCoverage(scope.GetEntriesIn(Period::kCurrent)),
          .prev_coverage_pct = ComputeLatestCoverage(scope.GetEntriesIn(Period::kPrevious)),
          .failing_tests = tests.failing,
          .newly_flaky = tests.newly_flaky,
          .fixed = tests.fixed,
          .slower = tests.slower};
}

std::vector<Finding> BuildFindings(const Report& report) {
  std::vector<Finding> findings;
  for (const FailingInterval& interval : report.open_failing_intervals) {
    findings.push_back(
        {interval.cycle,
         interval.environment.empty() ? "Red now" : "Red now with " + interval.environment,
         "for " + FormatDuration(interval.until - interval.from), interval.first_run});
  }
  for (const CycleDelivery& row : report.delivery.cycles) {
    if (!row.stage_slowdown) continue;
    const auto& [name, previous, current] = *row.stage_slowdown;
    findings.push_back({row.cycle, Format("Stage {} got slower", name),
                        Format("{} to {}", FormatDuration(previous), FormatDuration(current))});
  }
  return findings;
}

}  // namespace

void AddKpisAndFindings(const Context& context, const std::vector<Suite>& suites, Report& report) {
  const TestCountsByCycle test_counts(context, suites, report);
  report.kpis = ComputeKpis(context, context.timeline.all, test_counts.all());
  for (const Scope& cycle : context.timeline.cycles) {
    const Kpis kpis = context.timeline.cycles.size() == 1
                          ? report.kpis
                          : ComputeKpis(context, cycle, test_counts.GetCycleCounts(cycle.cycle));
    if (kpis.runs + kpis.failing_tests == 0) continue;
    report.cycles.push_back({std::string(cycle.cycle), kpis});
  }
  std::ranges::stable_sort(report.cycles, std::greater(),
                           [](const CycleKpis& row) { return row.kpis.runs; });
  for (const FailingInterval& interval : report.delivery.failing_intervals) {
    if (interval.recovery_run == RunId{} && interval.until == context.query().until) {
      report.open_failing_intervals.push_back(interval);
    }
  }
  report.findings = BuildFindings(report);
}

}  // namespace testscope::analysis
