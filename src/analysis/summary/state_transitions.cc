#include "analysis/summary/state_transitions.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>
#include <ranges>
#include <utility>

#include "analysis/core/later_full_runs.h"
#include "analysis/core/run_rules.h"
#include "analysis/core/statistics.h"
#include "analysis/delivery/failing_intervals.h"
#include "analysis/ownership/owner_filter.h"
#include "base/format.h"
#include "base/hash.h"
#include "base/text.h"

namespace testscope::analysis {
namespace {

constexpr size_t kRecentRunCount = 5;
constexpr size_t kBaselineRunCount = 20;
constexpr Millis kMinSlowdown = std::chrono::seconds(5);
// Hysteresis prevents repeated alerts: a lane becomes slow at kSlowEnterPercent of its baseline and
// stays slow until it drops below kSlowExitPercent.
constexpr int kSlowEnterPercent = 125;
constexpr int kSlowExitPercent = 110;

std::string MakeLaneConditionKey(std::string_view prefix, const Lane& lane) {
  return Format("{} {}", prefix, ComputeHash128Hex(Format("{}\n{}", lane.cycle, lane.environment)));
}

// Returns the rest of the first condition that starts with `prefix`.
std::optional<std::string_view> FindConditionValue(const Conditions& conditions,
                                                   const std::string& prefix) {
  const auto condition = conditions.lower_bound(prefix);
  if (condition == conditions.end() || !condition->starts_with(prefix)) return std::nullopt;
  return std::string_view(*condition).substr(prefix.size());
}

// Records the failing tests of `lane`, and returns those of `latest` that were not recorded before.
// Flaky and quarantined tests are left out.
std::vector<TestId> TrackFailingTests(const Context& context, const Lane& lane, const Entry& latest,
                                      const Conditions& previous_conditions,
                                      Conditions& conditions) {
  const std::string prefix = MakeLaneConditionKey("failing", lane);
  const auto make_key = [&](TestId test) { return Format("{} {}", prefix, ToUnderlying(test)); };
  // A test that `latest` did not run is still the same failure when it runs again.
  for (const FailureStreak& streak : context.streaks.all) {
    if (streak.state == FailureStreak::State::kOpen && streak.first_failure->lane == latest.lane &&
        previous_conditions.contains(make_key(streak.test))) {
      conditions.insert(make_key(streak.test));
    }
  }
  std::vector<TestId> new_tests;
  for (const TestId test : latest.results->failed) {
    if (context.classification.IsFlaky(test) ||
        context.quarantines.IsQuarantined(test, latest.start())) {
      continue;
    }
    conditions.insert(make_key(test));
    if (!previous_conditions.contains(make_key(test))) new_tests.push_back(test);
  }
  return new_tests;
}

void FindStatusTransition(const Context& context, const Lane& lane, const Entry& latest,
                          const Conditions& previous_conditions, TransitionResult& result) {
  const std::string condition = MakeLaneConditionKey("red", lane);
  const bool was_failing = previous_conditions.contains(condition);
  StateTransition transition{.cycle = std::string(lane.cycle), .entry = &latest};
  if (!latest.failed()) {
    transition.kind = StateTransition::Kind::kRecovered;
    if (was_failing) result.transitions.push_back(std::move(transition));
    return;
  }
  result.conditions.insert(condition);
  std::vector<TestId> new_tests =
      TrackFailingTests(context, lane, latest, previous_conditions, result.conditions);

  // A run is reported once, however many of its shards fail. If no run is recorded, then neither
  // are the failing tests, and all of them would look new.
  const std::string run_prefix = MakeLaneConditionKey("reported_run", lane) + " ";
  const std::string run_id = std::to_string(ToUnderlying(latest.run->id));
  const auto reported_run_id = FindConditionValue(previous_conditions, run_prefix);
  const bool has_new_tests = !new_tests.empty() && reported_run_id.value_or(run_id) != run_id;
  const bool should_report = !was_failing || has_new_tests;
  result.conditions.insert(run_prefix +
                           std::string(should_report ? run_id : reported_run_id.value_or(run_id)));
  if (was_failing) transition.tests = std::move(new_tests);
  if (should_report) result.transitions.push_back(std::move(transition));
}

void FindDurationTransition(const Lane& lane, const Entry& latest,
                            const Conditions& previous_conditions, TransitionResult& result) {
  std::vector<Millis> recent_durations;
  std::vector<Millis> baseline_durations;
  for (const Entry* entry : std::views::reverse(lane.entries)) {
    if (!entry->on_trunk || !entry->passed() || entry->partial || entry->run->partial_rerun)
      continue;
    (recent_durations.size() < kRecentRunCount ? recent_durations : baseline_durations)
        .push_back(entry->run->wall_time);
    if (baseline_durations.size() == kBaselineRunCount) break;
  }
  if (baseline_durations.size() < kRecentRunCount) return;
  const Millis baseline_median = ComputeMedian(baseline_durations).value_or(Millis());
  const Millis recent_median = ComputeMedian(recent_durations).value_or(Millis());
  const std::string condition = MakeLaneConditionKey("slow", lane);
  if (previous_conditions.contains(condition)) {
    if (recent_median * 100 >= baseline_median * kSlowExitPercent)
      result.conditions.insert(condition);
  } else if (recent_median * 100 >= baseline_median * kSlowEnterPercent &&
             recent_median - baseline_median >= kMinSlowdown) {
    result.conditions.insert(condition);
    result.transitions.push_back({.kind = StateTransition::Kind::kSlower,
                                  .cycle = std::string(lane.cycle),
                                  .entry = &latest,
                                  .previous_median = baseline_median,
                                  .current_median = recent_median});
  }
}

// A flaky test keeps its condition while it is classified as broken, so it is not reported again
// when it returns to flaky.
void FindFlakyTransitions(const Context& context, const Conditions& previous_conditions,
                          TransitionResult& result) {
  std::map<std::string, std::vector<TestId>> by_cycle;
  for (const TestId test : context.classification.flaky | context.classification.broken) {
    const std::string condition = Format("flaky {}", ToUnderlying(test));
    const bool already_reported = previous_conditions.contains(condition);
    if (!already_reported && !context.classification.IsFlaky(test)) continue;
    result.conditions.insert(condition);
    if (!already_reported) by_cycle[context.catalog().test(test).cycle].push_back(test);
  }
  for (auto& [cycle, tests] : by_cycle) {
    result.transitions.push_back(
        {.kind = StateTransition::Kind::kFlaky, .cycle = cycle, .tests = std::move(tests)});
  }
}

std::string MakeOwnerConditionKey(std::string_view owner) {
  return "owner " + ComputeHash128Hex(ToLower(owner));
}

bool IsTestOwnedBy(const Context& context, TestId test, const std::string& owner) {
  return BelongsToOwner(context.codeowners.GetOwners(context.catalog().test(test)), owner);
}

// Returns whether the runs of `lane` up to its status run `latest` show that `test` no longer
// fails.
bool HasStoppedFailing(const Lane& lane, const Entry& latest, TestId test) {
  if (latest.passed() && !latest.results->HasTest(test)) return true;
  LaterFullRuns later_runs;
  for (const Entry* entry : lane.entries | std::views::reverse) {
    if (entry > &latest || !DeterminesTrunkStatus(entry)) continue;
    if (entry->results->HasTest(test))
      return !entry->results->failed.Contains(test) || later_runs.ConfirmRemovals(*entry->run);
    later_runs.AddRun(*entry->run, entry->partial);
  }
  return true;
}

// Records the failing tests of `owner` in `lane`, and returns the transition that they cause.
std::optional<StateTransition> TrackOwnerFailures(const Context& context, const Lane& lane,
                                                  const Entry& latest, const std::string& owner,
                                                  const Conditions& previous_conditions,
                                                  Conditions& conditions) {
  const std::string prefix = MakeLaneConditionKey(MakeOwnerConditionKey(owner), lane) + ' ';
  bool was_failing = false;
  std::set<TestId> failing_tests;
  for (auto key = previous_conditions.lower_bound(prefix);
       key != previous_conditions.end() && key->starts_with(prefix); ++key) {
    const auto id =
        static_cast<FingerprintId>(ParseInteger(key->substr(prefix.size())).value_or(0));
    if (ToUnderlying(id) >= context.catalog().id_limit()) continue;
    was_failing = true;
    const TestId test = context.catalog().test_of(id);
    if (!HasStoppedFailing(lane, latest, test)) failing_tests.insert(test);
  }

  StateTransition transition{.cycle = std::string(lane.cycle), .entry = &latest, .owner = owner};
  for (const TestId test : latest.results->failed) {
    if (!context.classification.IsFlaky(test) &&
        !context.quarantines.IsQuarantined(test, latest.start()) &&
        IsTestOwnedBy(context, test, owner) && failing_tests.insert(test).second) {
      transition.tests.push_back(test);
    }
  }
  for (const TestId test : failing_tests)
    conditions.insert(prefix + std::to_string(ToUnderlying(test)));

  if (!transition.tests.empty()) return transition;
  if (!was_failing || !failing_tests.empty()) return std::nullopt;
  transition.kind = StateTransition::Kind::kRecovered;
  return transition;
}

// Returns the transitions of the tests of `owner`. `result` must have those of the whole project.
std::vector<StateTransition> FindOwnerTransitions(const Context& context, const std::string& owner,
                                                  const Conditions& lane_conditions,
                                                  TransitionResult& result) {
  std::vector<StateTransition> transitions;
  for (const Lane& lane : context.timeline.lanes) {
    const Entry* latest = FindStatusEntry(context, lane);
    if (latest == nullptr) continue;
    if (auto transition =
            TrackOwnerFailures(context, lane, *latest, owner, lane_conditions, result.conditions)) {
      transitions.push_back(*std::move(transition));
    }
  }
  for (StateTransition transition : result.transitions) {
    if (transition.kind != StateTransition::Kind::kFlaky || !transition.owner.empty()) continue;
    transition.owner = owner;
    std::erase_if(transition.tests,
                  [&](TestId test) { return !IsTestOwnedBy(context, test, owner); });
    if (!transition.tests.empty()) transitions.push_back(std::move(transition));
  }
  result.conditions.insert(MakeOwnerConditionKey(owner));
  return transitions;
}

// Returns the run that shows the newest state of the default branch in `lane`, or null.
const Entry* FindLatestTrunkEntry(const Lane& lane) {
  if (lane.retired) return nullptr;
  for (const Entry* entry : lane.entries | std::views::reverse) {
    if (entry->on_trunk && !entry->is_rerun_of_older_commit &&
        !IsCancelledWithoutFailure(*entry->run))
      return entry;
  }
  return nullptr;
}

}  // namespace

bool HasOwnerState(const Conditions& conditions, std::string_view owner) {
  return conditions.contains(MakeOwnerConditionKey(owner));
}

const Entry* FindStatusEntry(const Context& context, const Lane& lane) {
  if (lane.retired) return nullptr;
  const Entry* latest = nullptr;
  const Entry* last_failed = nullptr;
  for (const Entry* entry : lane.entries) {
    if (!DeterminesTrunkStatus(entry)) continue;
    latest = entry;
    if (entry->failed()) last_failed = entry;
  }
  if (last_failed == nullptr) return latest;
  const RunId recovery_run = FindFailingIntervals(context, {.lanes = {&lane}}).back().recovery_run;
  return recovery_run != RunId{} ? latest : last_failed;
}

const Entry* FindUnfinishedEntry(const Lane& lane) {
  const Entry* entry = FindLatestTrunkEntry(lane);
  return entry != nullptr && !entry->run->has_outcome() ? entry : nullptr;
}

const Entry* FindSkippedEntry(const Lane& lane) {
  const Entry* entry = FindLatestTrunkEntry(lane);
  return entry != nullptr && entry->has_skipped_all_tests ? entry : nullptr;
}

TransitionResult FindStateTransitions(const Context& context, const Conditions& previous_conditions,
                                      const std::set<std::string>& owners) {
  const std::string branch_hash = ComputeHash128Hex(context.timeline.trunk);
  const bool has_branch_changed =
      FindConditionValue(previous_conditions, "branch ").value_or(branch_hash) != branch_hash;
  const Conditions no_conditions;
  const Conditions& lane_conditions = has_branch_changed ? no_conditions : previous_conditions;
  TransitionResult result;
  for (const Lane& lane : context.timeline.lanes) {
    const Entry* latest = FindStatusEntry(context, lane);
    if (latest == nullptr) continue;
    FindStatusTransition(context, lane, *latest, lane_conditions, result);
    FindDurationTransition(lane, *latest, lane_conditions, result);
  }
  FindFlakyTransitions(context, previous_conditions, result);
  for (const std::string& owner : owners) {
    const auto transitions = FindOwnerTransitions(context, owner, lane_conditions, result);
    if (HasOwnerState(previous_conditions, owner)) result.transitions.append_range(transitions);
  }

  RunId newest_run{};
  for (const Entry& entry : context.timeline.entries)
    newest_run = std::max(newest_run, entry.run->id);
  result.conditions.insert("branch " + branch_hash);
  result.conditions.insert(Format("newest_run {}", ToUnderlying(newest_run)));
  if (has_branch_changed) {
    // A project's first run on main changes the inferred default branch, and may have failed.
    const RunId previous_newest_run{
        ParseInteger(FindConditionValue(previous_conditions, "newest_run ").value_or(""))
            .value_or(0)};
    std::erase_if(result.transitions, [&](const StateTransition& transition) {
      if (transition.kind == StateTransition::Kind::kFlaky)
        return newest_run <= previous_newest_run;
      return transition.kind != StateTransition::Kind::kFailing ||
             transition.entry->run->id <= previous_newest_run;
    });
  }
  return result;
}

}  // namespace testscope::analysis
