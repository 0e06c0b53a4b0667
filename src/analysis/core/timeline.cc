#include "analysis/core/timeline.h"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "analysis/core/lanes.h"
#include "analysis/core/prefetch.h"
#include "analysis/core/run_rules.h"
#include "analysis/suite/known_tests.h"
#include "base/hash.h"
#include "model/default_branch.h"

namespace testscope::analysis {
namespace {

// How far before the previous period the search for failure streaks starts.
constexpr Millis kStreakLookback = std::chrono::days(90);

Period GetPeriod(Instant instant, const Query& query) {
  if (instant > query.from) return Period::kCurrent;
  return instant > query.previous_from() ? Period::kPrevious : Period::kEarlier;
}

// The attributes of the entries that are needed only while the timeline is built.
struct EntryKeys {
  std::map<LaneKey, std::vector<Entry*>> by_lane;
  std::vector<uint64_t> commit_hashes;  // Indexed by Timeline::IndexOf.
};

// Adds the entries to `timeline`. It reads each run once, because most are not in the CPU cache.
EntryKeys SelectEntries(const History& history, Timeline& timeline) {
  const Query& query = timeline.query;
  const std::vector<const Run*> runs = SelectEligibleRuns(history, query);
  const std::string default_branch = ResolveDefaultBranch(history, query.until);
  timeline.trunk = query.branch.empty() ? default_branch : query.branch;
  const Properties environment = ParseEnvironment(query.environment);
  const std::span runs_in_range(
      std::ranges::upper_bound(runs, query.previous_from() - kStreakLookback, {}, &Run::start),
      runs.end());
  timeline.entries.reserve(runs_in_range.size());
  EntryKeys keys;
  keys.commit_hashes.reserve(runs_in_range.size());
  auto lane = keys.by_lane.end();
  absl::flat_hash_map<std::string_view, uint32_t> branch_indexes{{timeline.trunk, 0}};
  for (size_t index = 0; index < runs_in_range.size(); ++index) {
    PrefetchRunsAfter(runs_in_range, index);
    const Run* run = runs_in_range[index];
    if (!query.HasCycle(run->cycle) || !HasEnvironment(*run, environment)) continue;
    if (!MatchesReportBranch(*run, query.branch)) continue;
    const Source& source = run->source;
    const bool counts_for_trunk = CountsForBranch(*run, timeline.trunk);
    timeline.entries.push_back(
        {.run = run,
         .period = GetPeriod(run->start, query),
         .on_trunk = counts_for_trunk || timeline.trunk != default_branch,
         .may_share_commit = !source.commit.empty(),
         .branch_index =
             source.branch == timeline.trunk
                 ? 0
                 : branch_indexes.try_emplace(source.branch, branch_indexes.size()).first->second});
    keys.commit_hashes.push_back(ComputeHash64(source.commit));
    const LaneKey lane_key(run->cycle, run->environment);
    if (lane == keys.by_lane.end() || lane->first != lane_key)
      lane = keys.by_lane.try_emplace(lane_key).first;
    lane->second.push_back(&timeline.entries.back());
  }
  return keys;
}

Status LoadResults(const History& history, DigestCache& cache, Timeline& timeline) {
  const auto needs_results = [&](const Entry& entry) {
    return entry.has_results() && (entry.on_trunk || entry.period != Period::kEarlier ||
                                   entry.start() > timeline.query.from - kKnownTestLifetime);
  };
  std::vector<const Run*> runs;
  runs.reserve(timeline.entries.size());
  static const RunDigest kNoResults = RunDigest();
  for (Entry& entry : timeline.entries) {
    if (needs_results(entry)) {
      runs.push_back(entry.run);
    } else {
      entry.results = &kNoResults;
    }
  }
  timeline.digests = TRY(cache.Load(history, runs));
  auto next_digest = timeline.digests.by_run_index.begin();
  for (Entry& entry : timeline.entries) {
    if (entry.results == nullptr) entry.results = *next_digest++;
  }
  return {};
}

void ComputeLaneState(std::span<Entry* const> entries, const Query& query, Lane& lane) {
  lane.retired = entries.back()->start() <= query.until - kLaneRetirementAge;
  std::vector<const Run*> trunk_runs;
  KnownTestTracker known_tests;
  const auto add_runs_until = [&](Instant until) {
    for (; !entries.empty() && entries.front()->start() <= until; entries = entries.subspan(1)) {
      if (const Entry& later_entry = *GetElementAhead(entries, 0, 12); later_entry.on_trunk) {
        const Run& run = *later_entry.run;
        PrefetchObjects(run.source.attempt, run.status, run.counts, run.counts.flaky,
                        run.suite_scope, run.failed_unfinished, later_entry.results->test_count);
      }
      Entry& entry = *entries.front();
      if (!entry.on_trunk) continue;
      trunk_runs.push_back(entry.run);
      entry.is_rerun_of_older_commit = IsRerunOfOlderCommit(trunk_runs);
      entry.has_skipped_all_tests = HasSkippedAllTests(trunk_runs);
      entry.partial = known_tests.AddRun(entry);
    }
    return known_tests.GetTestsAt(until);
  };
  lane.known_at_start = add_runs_until(query.from);
  lane.known_at_end = add_runs_until(query.until);
  lane.absent_test_count = known_tests.CountAbsentTests(query.until);
}

// Clears `may_share_commit` for nearly all of `entries` whose commit is unique among them.
void MarkUniqueCommits(const Timeline& timeline, std::span<const uint64_t> commit_hashes,
                       std::span<Entry* const> entries) {
  constexpr size_t kSlotsPerEntry = 32;
  const size_t slot_count = std::bit_ceil(entries.size() * kSlotsPerEntry);
  const auto get_slot = [&](const Entry* entry) {
    return commit_hashes[timeline.IndexOf(*entry)] & (slot_count - 1);
  };
  std::vector<bool> is_used(slot_count), is_shared(slot_count);
  for (const Entry* entry : entries)
    (is_used[get_slot(entry)] ? is_shared : is_used)[get_slot(entry)] = true;
  for (Entry* entry : entries) entry->may_share_commit &= is_shared[get_slot(entry)];
}

void GroupIntoLanes(EntryKeys keys, Timeline& timeline) {
  // AssignLanes moves only the runs of lanes without any test.
  const auto lacks_tests = [](const auto& lane) {
    return std::ranges::none_of(lane.second, &Entry::has_results);
  };
  if (std::ranges::any_of(keys.by_lane, lacks_tests)) {
    std::vector<const Run*> runs;
    runs.reserve(timeline.entries.size());
    for (const Entry& entry : timeline.entries) runs.push_back(entry.run);
    keys.by_lane.clear();
    for (size_t index = 0; const LaneKey& lane_key : AssignLanes(runs))
      keys.by_lane[lane_key].push_back(&timeline.entries[index++]);
  }
  for (const auto& [lane_key, entries] : keys.by_lane) {
    MarkUniqueCommits(timeline, keys.commit_hashes, entries);
    for (Entry* entry : entries) entry->lane = timeline.lanes.size();
    timeline.lanes.push_back({lane_key.first, lane_key.second, {entries.begin(), entries.end()}});
    ComputeLaneState(entries, timeline.query, timeline.lanes.back());
  }
}

void GroupIntoScopes(Timeline& timeline) {
  std::vector<size_t> cycle_index_by_lane;
  for (const Lane& lane : timeline.lanes) {
    if (timeline.cycles.empty() || timeline.cycles.back().cycle != lane.cycle) {
      timeline.cycles.push_back({.cycle = lane.cycle});
    }
    timeline.cycles.back().lanes.push_back(&lane);
    timeline.all.lanes.push_back(&lane);
    cycle_index_by_lane.push_back(timeline.cycles.size() - 1);
  }
  timeline.all.entries.reserve(timeline.entries.size());
  for (const Entry& entry : timeline.entries) {
    timeline.cycles[cycle_index_by_lane[entry.lane]].entries.push_back(&entry);
    timeline.all.entries.push_back(&entry);
  }
}

}  // namespace

std::span<const Entry* const> Scope::GetEntriesIn(Period period) const {
  return std::ranges::equal_range(entries, period, {}, &Entry::period);
}

std::span<const Entry> Timeline::GetEntriesSince(Period period) const {
  return {std::ranges::lower_bound(entries, period, {}, &Entry::period), entries.end()};
}

std::span<const Entry> Timeline::GetEntriesIn(Period period) const {
  return std::ranges::equal_range(entries, period, {}, &Entry::period);
}

Result<Timeline> MakeTimeline(const History& history, const Query& query, DigestCache& cache) {
  if (query.length() <= Millis(0)) {
    return InvalidInput("the period starts at {}, which is not before its end at {}",
                        FormatInstant(query.from), FormatInstant(query.until));
  }
  if (query.length() > kMaxPeriodLength)
    return InvalidInput("the period exceeds the maximum length of ten years");
  Timeline timeline;
  timeline.query = query;
  timeline.catalog = &history.catalog();
  timeline.timings = cache.timings();
  EntryKeys keys = SelectEntries(history, timeline);
  TRY(LoadResults(history, cache, timeline));
  GroupIntoLanes(std::move(keys), timeline);
  GroupIntoScopes(timeline);
  return timeline;
}

}  // namespace testscope::analysis
