#include "analysis/cache/duration_window.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

namespace testscope::analysis {
namespace {

// Calls `visit(existing, requested)` for each run that is in either list. The argument for a list
// that lacks the run is null.
template <class OwnedRunList, class Visitor>
void VisitRunPairs(OwnedRunList& existing, DurationWindow::Runs requested, Visitor visit) {
  auto* cursor = existing.data();
  const auto* const end = cursor + existing.size();
  const decltype(cursor) null_run = nullptr;
  for (const RunDigest* run : requested) {
    while (cursor != end && std::less()(cursor->get(), run)) visit(cursor++, nullptr);
    visit(cursor != end && cursor->get() == run ? cursor++ : null_run, run);
  }
  while (cursor != end) visit(cursor++, nullptr);
}

template <class Updater>
void UpdatePassedTests(const RunDigest& run, std::span<RankedDurations> tests, Updater update) {
  const uint16_t* duration = run.durations_ms.data();
  for (const TestId test : run.passed) update(tests[ToUnderlying(test)], *duration++);
}

void AddSample(RankedDurations& test, uint16_t sample) {
  const TimingQuantiles ranks = GetQuantileRanks(test.count + 1);
  test.median_range.AddSample(sample, test.count, ranks[1]);
  test.p95_range.AddSample(sample, test.count, ranks[2]);
  ++test.count;
}

void RemoveSample(RankedDurations& test, uint16_t sample) {
  test.median_range.RemoveSample(sample);
  test.p95_range.RemoveSample(sample);
  --test.count;
}

bool HasRankOutOfRange(const RankedDurations& test) {
  if (test.count == 0) return false;
  const auto [lower_median_rank, upper_median_rank, p95_rank] = GetQuantileRanks(test.count);
  return !test.median_range.ContainsRank(lower_median_rank) ||
         !test.median_range.ContainsRank(upper_median_rank) ||
         !test.p95_range.ContainsRank(p95_rank);
}

// Returns the long durations of each test in `runs`, sorted in ascending order.
std::map<TestId, std::vector<uint32_t>> CollectLongDurations(
    const DurationWindow::OwnedRuns& runs) {
  std::map<TestId, std::vector<uint32_t>> by_test;
  for (const auto& run : runs) {
    for (const auto& [test, ms] : run->long_durations) by_test[test].push_back(ms);
  }
  for (auto& [test, durations] : by_test) std::ranges::sort(durations);
  return by_test;
}

}  // namespace

bool DurationWindow::IsWithinDistance(Runs runs, size_t max_changes) const {
  size_t distance = 0;
  VisitRunPairs(runs_, runs, [&](const auto* existing, const RunDigest* requested) {
    if (distance > max_changes) return;
    if (existing == nullptr) distance += requested->durations_ms.size();
    if (existing != nullptr && requested == nullptr) distance += (*existing)->durations_ms.size();
  });
  return distance <= max_changes;
}

void DurationWindow::ApplyRunChanges(Runs runs) {
  OwnedRuns updated_runs, removed;
  std::vector<const RunDigest*> added;
  updated_runs.reserve(runs.size());
  VisitRunPairs(runs_, runs, [&](auto* existing, const RunDigest* requested) {
    if (existing == nullptr && requested != nullptr) {
      updated_runs.push_back(requested->shared_from_this());
      added.push_back(requested);
    } else if (existing != nullptr) {
      (requested != nullptr ? updated_runs : removed).push_back(std::move(*existing));
    }
  });
  runs_ = std::move(updated_runs);
  // Interleave removals and additions, because a RankRange shrinks on removal and grows on
  // addition.
  for (size_t i = 0; i < std::max(added.size(), removed.size()); ++i) {
    if (i < removed.size()) UpdatePassedTests(*removed[i], tests_, RemoveSample);
    if (i < added.size()) UpdatePassedTests(*added[i], tests_, AddSample);
  }
}

std::vector<bool> DurationWindow::UpdateRuns(Runs runs, size_t id_limit) {
  std::vector<bool> stale_words(id_limit / TestSet::kWordBits + 1, runs_.empty());
  tests_.resize(std::max(tests_.size(), stale_words.size() * TestSet::kWordBits));
  if (runs_.empty()) {
    runs_.reserve(runs.size());
    for (const RunDigest* run : runs) runs_.push_back(run->shared_from_this());
  } else {
    ApplyRunChanges(runs);
    for (size_t test = 0; test < id_limit; ++test) {
      if (HasRankOutOfRange(tests_[test])) stale_words[test / TestSet::kWordBits] = true;
    }
  }
  return stale_words;
}

std::vector<Timing> DurationWindow::ComputeTimings(size_t id_limit) const {
  std::vector<Timing> timings(id_limit);
  std::map<TestId, std::vector<uint32_t>> long_durations;
  for (uint32_t id = 0; id < id_limit; ++id) {
    const auto& [count, median_range, p95_range] = tests_[id];
    if (count == 0) continue;
    const TimingQuantiles ranks = GetQuantileRanks(count);
    TimingQuantiles values{median_range.GetValue(ranks[0]), median_range.GetValue(ranks[1]),
                           p95_range.GetValue(ranks[2])};
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i] < RunDigest::kLongDurationMs) continue;
      if (long_durations.empty()) long_durations = CollectLongDurations(runs_);
      const std::vector<uint32_t>& sorted_durations = long_durations[TestId{id}];
      values[i] = sorted_durations[sorted_durations.size() - (count - ranks[i])];
    }
    timings[id] = MakeTiming(count, values);
  }
  return timings;
}

}  // namespace testscope::analysis
