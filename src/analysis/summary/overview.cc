#include "analysis/summary/overview.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "analysis/core/run_rules.h"
#include "analysis/delivery/failing_intervals.h"
#include "analysis/summary/future_runs.h"
#include "analysis/summary/state_transitions.h"
#include "model/default_branch.h"

namespace testscope::analysis {
namespace {

constexpr size_t kMaxRecentRuns = 30;
constexpr size_t kMaxListedBranches = 100;

// Returns the start and the first run of the current failing interval of `lane`. Searches `history`
// too, because the interval may start before the timeline.
std::pair<Instant, RunId> FindFailingIntervalStart(const History& history, const Context& context,
                                                   const Lane& lane) {
  const FailingInterval interval = FindFailingIntervals(context, {.lanes = {&lane}}).back();
  Instant since = interval.from;
  RunId first_run = interval.first_run;
  const auto first_entry = std::ranges::find_if(lane.entries, DeterminesTrunkStatus);
  if ((*first_entry)->start() != since) return {since, first_run};
  const std::vector<const Run*> runs = SelectEligibleRuns(history, context.query());
  for (const Run* run : runs | std::views::reverse) {
    if (run->start >= since || run->cycle != lane.cycle || run->environment != lane.environment ||
        !CountsForBranch(*run, context.timeline.trunk)) {
      continue;
    }
    if (run->status == RunStatus::kPassed && !run->partial) break;
    if (run->status != RunStatus::kFailed) continue;
    since = run->start;
    first_run = run->id;
  }
  return {since, first_run};
}

LaneState BuildLaneState(const History& history, const Context& context, const Lane& lane,
                         const Entry& status_entry) {
  LaneState state{.cycle = lane.cycle,
                  .environment = lane.environment,
                  .latest = status_entry.run,
                  .absent_test_count = lane.absent_test_count};
  if (status_entry.failed()) {
    std::tie(state.failing_since, state.first_failed_run) =
        FindFailingIntervalStart(history, context, lane);
  }
  for (const Entry* entry : lane.entries | std::views::reverse) {
    if (entry->on_trunk) state.recent_runs.push_back({entry->run, entry->has_skipped_all_tests});
    if (state.recent_runs.size() == kMaxRecentRuns) break;
  }
  std::ranges::reverse(state.recent_runs);
  return state;
}

// Makes `run`, a result of FindFutureRunsWithoutPass, the latest run of its lane, unless that lane
// is already failing.
void ApplyFutureRun(const Run& run, Instant now, std::vector<LaneState>& lanes) {
  auto lane = std::ranges::find_if(lanes, [&](const LaneState& other) {
    return other.cycle == run.cycle && other.environment == run.environment;
  });
  if (lane == lanes.end()) lane = lanes.insert(lane, {run.cycle, run.environment});
  if (lane->failing_since) return;
  lane->latest = &run;
  lane->is_skipped = false;
  if (lane->recent_runs.size() == kMaxRecentRuns)
    lane->recent_runs.erase(lane->recent_runs.begin());
  lane->recent_runs.push_back({&run});
  if (!run.has_outcome()) return;
  lane->failing_since = std::min(run.updated_at, now);
  lane->first_failed_run = run.id;
}

std::vector<LaneState> BuildLaneStates(const History& history, const Context& context,
                                       Instant until) {
  std::vector<LaneState> lanes;
  for (const Lane& lane : context.timeline.lanes) {
    const Entry* entry = FindStatusEntry(context, lane);
    const Entry* skipped_entry = FindSkippedEntry(lane);
    const Entry* later_entry = skipped_entry != nullptr ? skipped_entry : FindUnfinishedEntry(lane);
    if (later_entry != nullptr && (entry == nullptr || !entry->failed())) entry = later_entry;
    if (entry == nullptr) continue;
    lanes.push_back(BuildLaneState(history, context, lane, *entry));
    lanes.back().is_skipped = entry == skipped_entry;
  }
  for (const Run* run : FindFutureRunsWithoutPass(history, context, until))
    ApplyFutureRun(*run, context.query().until, lanes);
  std::ranges::stable_sort(lanes, {}, [](const LaneState& lane) {
    return std::tuple(!lane.failing_since, lane.latest->has_outcome(), !lane.is_skipped);
  });
  return lanes;
}

}  // namespace

Overview BuildOverview(const History& history, const Context& context, Instant until) {
  const std::span<const Run* const> all_runs = history.runs();
  const std::span<const Run* const> runs(
      all_runs.begin(), std::ranges::upper_bound(all_runs, until, {}, &Run::start));
  Overview overview{.run_count = runs.size(),
                    .default_branch = context.timeline.trunk,
                    .lanes = BuildLaneStates(history, context, until)};
  if (!runs.empty()) overview.last_run = runs.back()->start;

  std::map<std::string_view, CycleUsage> cycles;
  std::set<std::string_view> environments;
  std::set<std::string_view> branches;
  for (const Run* run : runs | std::views::reverse) {
    ++cycles.try_emplace(run->cycle, run->cycle, 0, run->start).first->second.run_count;
    if (!run->environment.empty()) environments.insert(run->environment);
    const std::string& branch = run->source.branch;
    if (!branch.empty() && branches.size() < kMaxListedBranches && branches.insert(branch).second) {
      overview.branches.push_back(branch);
    }
  }
  for (const auto& [name, usage] : cycles) overview.cycles.push_back(usage);
  overview.environments.assign(environments.begin(), environments.end());
  return overview;
}

}  // namespace testscope::analysis
