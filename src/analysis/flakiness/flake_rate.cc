#include "analysis/flakiness/flake_rate.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <utility>

#include "analysis/core/prefetch.h"
#include "analysis/flakiness/change_point.h"
#include "analysis/flakiness/classification.h"
#include "base/parallel.h"

namespace testscope::analysis {
namespace {

using Streak = FlakeObservations::Streak;

// The weight of a run halves each time its age increases by this duration.
constexpr Millis kFlakeHalfLife = std::chrono::days(14);

// Accumulates the passes and failures of one test in chronological order.
class FlakeRecord {
 public:
  void AddPass(size_t branch_class, double weight) {
    ++counts_.passes;
    passes_.weights[branch_class] += weight;
    passes_.squared_weights += weight * weight;
  }

  void AddFlakes(uint32_t attempts, double weight) {
    ++counts_.flakes;
    RecordObservation({.weight = weight * attempts});
  }

  void AddStreak(Streak streak, size_t branch_class, double weight) {
    ++counts_.streaks;
    RecordObservation({.weight = weight, .streak = streak, .branch_class = branch_class});
  }

  // Returns the observations since the change point of the flake rate, or all observations if there
  // is none.
  FlakeObservations BuildObservations() const {
    const std::optional<size_t> change_index = FindFlakeChangePoint(checkpoints_, counts_);
    const PassWeights passes_before_change =
        change_index ? failures_[*change_index].passes : PassWeights();
    const std::array pass_weights{passes_.weights[0] - passes_before_change.weights[0],
                                  passes_.weights[1] - passes_before_change.weights[1]};
    // Scale all weights to the effective sample size, so that decay alone does not widen the
    // interval. Evenly spaced runs reach kMaxScale; the cap keeps a history of only old runs from
    // weighing as much as a recent one.
    constexpr double kMaxScale = 2;
    const double weight = pass_weights[0] + pass_weights[1];
    const double squared_weight_sum =
        passes_.squared_weights - passes_before_change.squared_weights;
    const double scale =
        squared_weight_sum > 0 ? std::min(weight / squared_weight_sum, kMaxScale) : 1;

    FlakeObservations observations{
        .passes = weight * scale,
        .branch_classes = {{{pass_weights[0] * scale}, {pass_weights[1] * scale}}},
        .flaked_before = change_index && checkpoints_[*change_index].flakes > 0};
    for (const FailureObservation& failure :
         std::span(failures_).subspan(change_index ? *change_index + 1 : 0)) {
      (failure.streak.runs == 0
           ? observations.flakes
           : observations.branch_classes[failure.branch_class].streaks[failure.streak]) +=
          failure.weight * scale;
    }
    return observations;
  }

 private:
  struct PassWeights {
    std::array<double, 2> weights{};  // Indexed by branch class.
    double squared_weights = 0;
  };
  // A failure streak, or flaky attempts if `streak.runs` is 0.
  struct FailureObservation {
    double weight = 0;
    Streak streak;
    size_t branch_class = 0;
    PassWeights passes;  // Cumulative pass weights at the time of this failure.
  };

  void RecordObservation(FailureObservation failure) {
    failure.passes = passes_;
    failures_.push_back(failure);
    checkpoints_.push_back(counts_);
  }

  FlakeTotals counts_;
  PassWeights passes_;
  std::vector<FailureObservation> failures_;
  std::vector<FlakeTotals>
      checkpoints_;  // The counts up to and including each element of `failures_`.
};

size_t GetBranchClass(const Entry& entry) { return entry.on_trunk ? 0 : 1; }

// Identifies a series: the runs of one lane on one branch, or on the trunk.
using SeriesKey = std::pair<uint32_t, uint32_t>;

SeriesKey GetSeriesKey(const Entry& entry) {
  return {entry.lane, entry.on_trunk ? UINT32_MAX : entry.branch_index};
}

class FlakeObserver {
 public:
  FlakeObserver(const Timeline& timeline, const TestSet& tests)
      : tests_(tests), record_index_by_test_(timeline.catalog->id_limit()), records_(tests.size()) {
    uint32_t record_index = 0;
    for (const TestId test : tests) record_index_by_test_[ToUnderlying(test)] = record_index++;
  }

  // Records the results of `entry`. `passed_on_same_commit` holds the tests that passed in another
  // run of the same commit and lane.
  void AddRun(const Entry& entry, const TestSet& passed_on_same_commit, double weight) {
    const RunDigest& results = *entry.results;
    const size_t branch_class = GetBranchClass(entry);
    Series& series = series_by_key_[GetSeriesKey(entry)];
    const TestSet passed = tests_ & results.passed;
    for (const TestId test : passed) GetRecord(test).AddPass(branch_class, weight);
    for (const FailureRecord& pass : results.retry_passes) {
      if (tests_.Contains(pass.test)) GetRecord(pass.test).AddFlakes(pass.failed_attempts, weight);
    }

    for (const TestId test : (series.failing & passed)) {
      const auto [streak, last_weight] = series.streaks.extract(test).mapped();
      GetRecord(test).AddStreak(streak, branch_class, last_weight);
    }
    TestSet unconfirmed_failures;
    for (const FailureRecord& failure : results.failures) {
      if (!tests_.Contains(failure.test)) continue;
      if (passed_on_same_commit.Contains(failure.test)) {
        GetRecord(failure.test).AddFlakes(failure.failed_attempts, weight);
        continue;
      }
      auto& [streak, last_weight] = series.streaks[failure.test];
      streak = {streak.runs + 1, streak.attempts + failure.failed_attempts};
      last_weight = weight;
      unconfirmed_failures.Append(failure.test);
    }
    series.failing = (series.failing - passed) | unconfirmed_failures;
  }

  // Records the streaks that are still open in the series of `entry`, which must be the last run of
  // that series.
  void FinishSeries(const Entry& entry) {
    const auto series = series_by_key_.extract(GetSeriesKey(entry));
    for (const auto& [test, open_streak] : series.mapped().streaks) {
      GetRecord(test).AddStreak(open_streak.first, GetBranchClass(entry), open_streak.second);
    }
  }

  // Returns one record per test, in ascending id order.
  const std::vector<FlakeRecord>& records() const { return records_; }

 private:
  struct Series {
    TestSet failing;
    // Each open streak with the weight of its last run.
    absl::flat_hash_map<TestId, std::pair<Streak, double>> streaks;
  };

  FlakeRecord& GetRecord(TestId test) {
    return records_[record_index_by_test_[ToUnderlying(test)]];
  }

  const TestSet& tests_;
  std::vector<uint32_t> record_index_by_test_;
  std::vector<FlakeRecord> records_;
  absl::flat_hash_map<SeriesKey, Series> series_by_key_;
};

}  // namespace

std::vector<FlakeRate> EstimateFlakeRates(const Timeline& timeline, const TestSet& tests) {
  std::vector<FlakeRate> rates(timeline.catalog->id_limit());
  if (tests.empty()) return rates;
  const std::span<const Entry> entries = timeline.GetEntriesSince(Period::kPrevious);
  const std::vector<MixedCommit> mixed_commits = FindMixedCommits(entries);
  const TestSet no_tests;
  std::vector<const TestSet*> passed_on_same_commit(timeline.entries.size(), &no_tests);
  for (const MixedCommit& mixed_commit : mixed_commits) {
    for (const Entry* entry : mixed_commit.runs)
      passed_on_same_commit[timeline.IndexOf(*entry)] = &mixed_commit.tests;
  }
  std::vector<bool> ends_series(timeline.entries.size());
  absl::flat_hash_set<SeriesKey> series_keys;
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    if (!entry->is_outage)
      ends_series[timeline.IndexOf(*entry)] = series_keys.insert(GetSeriesKey(*entry)).second;
  }
  FlakeObserver observer(timeline, tests);
  for (const Entry& entry : entries) {
    PrefetchTestsAfter(timeline, entry, &RunDigest::passed);
    PrefetchFailuresAfter(timeline, entry);
    if (entry.is_outage) continue;
    const size_t index = timeline.IndexOf(entry);
    const double half_lives = 1.0 * (timeline.query.until - entry.start()) / kFlakeHalfLife;
    observer.AddRun(entry, *passed_on_same_commit[index], std::exp2(-half_lives));
    if (ends_series[index]) observer.FinishSeries(entry);
  }

  std::vector<TestId> ids;
  for (const TestId test : tests) ids.push_back(test);
  constexpr size_t kInferenceCostInResults = 2000;
  RunInParallel(ids.size(), ids.size() * kInferenceCostInResults, [&](TaskCounter& tasks) {
    while (const auto record_index = tasks.ClaimNext()) {
      rates[ToUnderlying(ids[*record_index])] =
          InferFlakeRate(observer.records()[*record_index].BuildObservations());
    }
  });
  return rates;
}

}  // namespace testscope::analysis
