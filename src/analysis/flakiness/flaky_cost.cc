#include "analysis/flakiness/flaky_cost.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "analysis/core/prefetch.h"

namespace testscope::analysis {
namespace {

// Smaller values would be displayed as 0.0 minutes.
constexpr double kMinListedMinutes = 0.05;

bool ShouldAttributeCost(const Context& context, TestId test) {
  return context.classification.IsFlaky(test) && context.MatchesOwner(test);
}

void AddRetryCosts(const Context& context, const Entry& entry, FlakyCosts& costs) {
  PrefetchFailuresAfter(context.timeline, entry);
  if (entry.counts.flaky == 0) return;
  for (const FailureRecord& pass : entry.results->retry_passes) {
    if (!ShouldAttributeCost(context, pass.test)) continue;
    for (FlakyCost* cost : {&costs.by_test[pass.test], &costs.total}) {
      cost->retry_time += Millis(pass.retry_ms);
      ++cost->retries;
    }
  }
}

// Divides the CI time of `failed_run` among its blocking failures. Returns true if a cost was
// attributed to any test.
bool AddFailedRunCost(const Context& context, const FailedRunCause& failed_run, FlakyCosts& costs) {
  const Entry& entry = *failed_run.entry;
  const auto ci_ms = static_cast<double>(entry.run->ci_time.count());
  const auto failure_count = static_cast<double>(failed_run.blocking_failures.size());
  const std::string& branch = entry.run->source.branch;
  double attributed_count = 0;
  for (const FailureRecord* failure : failed_run.blocking_failures) {
    if (!ShouldAttributeCost(context, failure->test)) continue;
    ++attributed_count;
    FlakyCost& cost = costs.by_test[failure->test];
    cost.failed_run_ms += ci_ms / failure_count;
    ++cost.red_runs;
    const auto insert_position = std::ranges::lower_bound(cost.branches, branch);
    if (!branch.empty() && (insert_position == cost.branches.end() || *insert_position != branch)) {
      cost.branches.insert(insert_position, branch);
    }
  }
  costs.total.failed_run_ms += ci_ms * attributed_count / failure_count;
  costs.total.red_runs += attributed_count > 0;
  return attributed_count > 0;
}

}  // namespace

FlakyCosts ComputeFlakyCosts(const Context& context, Period period,
                             const std::vector<FailedRunCause>& failed_runs) {
  FlakyCosts costs;
  for (const Entry& entry : context.timeline.GetEntriesIn(period))
    AddRetryCosts(context, entry, costs);
  std::map<std::pair<std::string_view, std::string_view>, BlockedBranch> blocked_branches;
  for (const FailedRunCause& failed_run : failed_runs) {
    if (failed_run.cause != Cause::kFlaky || !AddFailedRunCost(context, failed_run, costs))
      continue;
    const Run& run = *failed_run.entry->run;
    costs.red_runs.push_back(run.id);
    if (failed_run.entry->on_trunk || run.source.branch.empty()) continue;
    BlockedBranch& blocked = blocked_branches[{run.cycle, run.source.branch}];
    blocked = {run.cycle, run.source.branch, blocked.red_runs + 1, run.id};
  }
  std::ranges::sort(costs.red_runs);
  for (auto& [key, blocked] : blocked_branches)
    costs.blocked_branches.push_back(std::move(blocked));
  return costs;
}

void AddCostsToSignal(const Context& context, const FlakyCosts& current, const FlakyCosts& previous,
                      Signal& signal) {
  signal.flaky_minutes = current.total.minutes();
  signal.prev_flaky_minutes = previous.total.minutes();
  signal.flaky_red_runs = current.total.red_runs;
  signal.blocked_branches = current.blocked_branches;
  for (FailedRun& run : signal.runs)
    run.has_flaky_cost = std::ranges::binary_search(current.red_runs, run.run);
  for (const auto& [test, cost] : current.by_test) {
    if (cost.minutes() >= kMinListedMinutes)
      signal.costly_tests.push_back({context.GetTestRef(test), cost});
  }
  std::ranges::sort(signal.costly_tests, [](const CostlyTest& a, const CostlyTest& b) {
    const auto sort_key = [](const FlakyCost& cost) {
      return std::pair(cost.total_ms(), cost.red_runs);
    };
    return sort_key(a.cost) != sort_key(b.cost) ? sort_key(a.cost) > sort_key(b.cost)
                                                : a.test < b.test;
  });
}

}  // namespace testscope::analysis
