#include "analysis/flakiness/classification.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "analysis/core/prefetch.h"

namespace testscope::analysis {
namespace {

bool IsIncidentFailure(const IncidentIndex& incidents, const Entry& entry, TestId test) {
  return incidents.Contains(*entry.run, *entry.results->GetFailureMessage(test));
}

TestSet FindMixedVerdictTests(const Entries& entries) {
  TestSet failed, mixed;
  for (const Entry* entry : entries) failed |= entry->results->failed;
  for (const Entry* entry : entries) mixed |= failed & entry->results->passed;
  return mixed;
}

void CountMixedCommits(std::span<const Entry> entries, const IncidentIndex& incidents,
                       std::vector<FlakyEvidence>& evidence) {
  std::map<std::string_view, TestSet> by_commit;
  for (const auto& [runs, tests] : FindMixedCommits(entries)) {
    for (const Entry* entry : runs) {
      TestSet flaky_tests;
      for (const TestId test : tests & entry->results->failed) {
        if (!IsIncidentFailure(incidents, *entry, test)) flaky_tests.Append(test);
      }
      if (!flaky_tests.empty()) by_commit[entry->run->source.commit] |= flaky_tests;
    }
  }
  for (const auto& [commit, tests] : by_commit) {
    for (const TestId test : tests) ++evidence[ToUnderlying(test)].mixed_commits;
  }
}

// Returns the short streaks of each test that has enough of them in one lane to be evidence.
std::vector<const FailureStreak*> FindRepeatedShortStreaks(const FailureStreaks& streaks,
                                                           const IncidentIndex& incidents,
                                                           Period last_period) {
  std::vector<const FailureStreak*> short_streaks;
  absl::flat_hash_map<std::pair<TestId, uint32_t>, int64_t> by_test_and_lane;
  for (const FailureStreak& streak : streaks.all) {
    if (streak.ending_pass != nullptr && streak.failure_count < kLongStreakLength &&
        streak.last_failure->period != Period::kEarlier &&
        streak.ending_pass->period <= last_period &&
        !IsIncidentFailure(incidents, *streak.first_failure, streak.test)) {
      short_streaks.push_back(&streak);
      ++by_test_and_lane[{streak.test, streak.first_failure->lane}];
    }
  }
  std::erase_if(short_streaks, [&](const FailureStreak* streak) {
    return by_test_and_lane[{streak->test, streak->first_failure->lane}] < kMinShortStreakCount;
  });
  return short_streaks;
}

}  // namespace

std::vector<MixedCommit> FindMixedCommits(std::span<const Entry> entries) {
  const auto get_key = [](const Entry& entry) {
    return std::pair(entry.lane, std::string_view(entry.run->source.commit));
  };
  Entries candidates;
  for (const Entry& entry : entries) {
    if (entry.may_share_commit && !entry.is_outage) candidates.push_back(&entry);
  }
  // Only commits with a failure can have mixed verdicts, so index only those; there are few.
  absl::flat_hash_map<std::pair<uint32_t, std::string_view>, size_t> index_by_key;
  for (size_t index = 0; index < candidates.size(); ++index) {
    PrefetchCommitsAfter(candidates, index);
    if (candidates[index]->has_failed_tests())
      index_by_key.try_emplace(get_key(*candidates[index]), index_by_key.size());
  }
  std::vector<Entries> by_lane_and_commit(index_by_key.size());
  for (const Entry* entry : candidates) {
    if (const auto match = index_by_key.find(get_key(*entry)); match != index_by_key.end())
      by_lane_and_commit[match->second].push_back(entry);
  }
  std::vector<MixedCommit> mixed;
  for (Entries& runs : by_lane_and_commit) {
    if (runs.size() < 2) continue;
    TestSet tests = FindMixedVerdictTests(runs);
    if (!tests.empty()) mixed.push_back({std::move(runs), std::move(tests)});
  }
  return mixed;
}

std::vector<FlakyEvidence> CollectFlakyEvidence(const Timeline& timeline,
                                                const FailureStreaks& streaks,
                                                const IncidentIndex& incidents,
                                                Period last_period) {
  const std::span<const Entry> entries(timeline.GetEntriesIn(Period::kPrevious).begin(),
                                       timeline.GetEntriesIn(last_period).end());
  std::vector<FlakyEvidence> evidence(timeline.catalog->id_limit());
  for (const Entry& entry : entries) {
    PrefetchFailuresAfter(timeline, entry);
    if (entry.counts.flaky == 0) continue;
    for (const FailureRecord& pass : entry.results->retry_passes) {
      if (!incidents.Contains(*entry.run, *pass.message))
        ++evidence[ToUnderlying(pass.test)].retry_passes;
    }
  }
  CountMixedCommits(entries, incidents, evidence);
  for (const FailureStreak* streak : FindRepeatedShortStreaks(streaks, incidents, last_period)) {
    ++evidence[ToUnderlying(streak->test)].short_streaks;
  }
  return evidence;
}

FlakesByTest FindFlakes(const Timeline& timeline, const FailureStreaks& streaks,
                        const IncidentIndex& incidents) {
  const std::span<const Entry> entries = timeline.GetEntriesSince(Period::kPrevious);
  FlakesByTest flakes;
  for (const auto& [runs, tests] : FindMixedCommits(entries)) {
    for (const Entry* entry : runs) {
      for (const TestId test : entry->results->failed& tests) flakes[test].push_back({entry});
    }
  }
  static_assert(kLongStreakLength <= 3, "a short streak has no failure between its first and last");
  for (const FailureStreak* streak :
       FindRepeatedShortStreaks(streaks, incidents, Period::kCurrent)) {
    flakes[streak->test].push_back({streak->first_failure, streak});
    if (streak->failure_count > 1) flakes[streak->test].push_back({streak->last_failure, streak});
  }
  for (auto& [test, test_flakes] : flakes) {
    std::erase_if(test_flakes, [&](const Flake& flake) {
      return IsIncidentFailure(incidents, *flake.entry, test);
    });
  }
  return flakes;
}

bool IndicatesBrokenTest(const FailureStreak& streak, const Timeline& timeline) {
  return streak.ending_pass == nullptr && streak.failure_count >= kLongStreakLength &&
         streak.last_failure->period != Period::kEarlier &&
         !timeline.lanes[streak.last_failure->lane].retired;
}

FlakinessClassification ClassifyTests(const Timeline& timeline, const FailureStreaks& streaks) {
  std::vector<TestId> broken;
  for (const FailureStreak& streak : streaks.all) {
    if (IndicatesBrokenTest(streak, timeline)) broken.push_back(streak.test);
  }
  IncidentIndex incidents(timeline.GetEntriesSince(Period::kPrevious), timeline.trunk);
  FlakinessClassification classification{
      .evidence = CollectFlakyEvidence(timeline, streaks, incidents, Period::kCurrent),
      .broken = TestSet::FromIds(std::move(broken))};
  classification.incidents = std::move(incidents);
  for (uint32_t test = 0; test < classification.evidence.size(); ++test) {
    if (classification.evidence[test].any()) classification.flaky.Append(TestId{test});
  }
  classification.flaky = classification.flaky - classification.broken;
  classification.is_flaky.resize(classification.evidence.size());
  for (const TestId test : classification.flaky) classification.is_flaky[ToUnderlying(test)] = true;
  return classification;
}

}  // namespace testscope::analysis
