#include "analysis/flakiness/failure_history.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "analysis/core/prefetch.h"
#include "analysis/flakiness/classification.h"

namespace testscope::analysis {
namespace {

// Builds the histories from the runs in chronological order.
class FailureHistoryBuilder {
 public:
  FailureHistoryBuilder(const Timeline& timeline, const IncidentIndex& incidents,
                        const TestSet& tests, FailureHistories& histories)
      : incidents_(incidents),
        tests_(tests),
        history_by_test_(timeline.catalog->id_limit()),
        clean_counts_(timeline.catalog->id_limit()) {
    for (const TestId test : tests) history_by_test_[ToUnderlying(test)] = &histories[test];
  }

  void AddRun(const Entry& entry) {
    const RunDigest& results = *entry.results;
    for (const FailureRecord& record : results.failures) AddFailure(entry, record, false);
    for (const FailureRecord& record : results.retry_passes) AddFailure(entry, record, true);
    for (const TestId test : tests_& results.passed) ++clean_counts_[ToUnderlying(test)];
    for (const FailureRecord& record : results.retry_passes) {
      if (GetHistory(record.test) != nullptr) --clean_counts_[ToUnderlying(record.test)];
    }
    if (!entry.on_trunk) TrackChange(entry);
  }

  void StoreCleanCounts() {
    for (const TestId test : tests_)
      GetHistory(test)->clean_count = clean_counts_[ToUnderlying(test)];
  }

  void MarkFlake(TestId test, const Flake& flake) {
    const Run& run = *flake.entry->run;
    for (PastFailure& failure : GetFailuresBetween(test, run, run)) {
      if (failure.run != &run) continue;
      failure.passed_on_same_commit |= flake.short_streak == nullptr && !failure.passed_on_retry;
      failure.starts_short_streak |=
          flake.short_streak != nullptr && flake.short_streak->first_failure == flake.entry;
    }
  }

  void MarkPersistentStreak(const FailureStreak& streak) {
    const Run& first_run = *streak.first_failure->run;
    for (PastFailure& failure :
         GetFailuresBetween(streak.test, first_run, *streak.last_failure->run)) {
      failure.in_persistent_streak |=
          failure.on_trunk && failure.run->environment == first_run.environment;
    }
  }

 private:
  FailureHistory* GetHistory(TestId test) const { return history_by_test_[ToUnderlying(test)]; }

  std::span<PastFailure> GetFailuresBetween(TestId test, const Run& first, const Run& last) const {
    FailureHistory* history = GetHistory(test);
    if (history == nullptr) return {};
    const auto get_start = [](const PastFailure& failure) { return failure.run->start; };
    return {std::ranges::lower_bound(history->failures, first.start, {}, get_start),
            std::ranges::upper_bound(history->failures, last.start, {}, get_start)};
  }

  void AddFailure(const Entry& entry, const FailureRecord& record, bool passed_on_retry) {
    FailureHistory* history = GetHistory(record.test);
    if (history == nullptr || incidents_.Contains(*entry.run, *record.message)) return;
    history->failures.push_back({.run = entry.run,
                                 .message = record.message->text,
                                 .failed_attempts = record.failed_attempts,
                                 .on_trunk = entry.on_trunk,
                                 .passed_on_retry = passed_on_retry,
                                 .earlier_clean_count = clean_counts_[ToUnderlying(record.test)]});
    if (entry.on_trunk || passed_on_retry) return;
    open_failures_[GetSeriesKey(entry)].emplace_back(record.test, history->failures.size() - 1);
    branches_with_failures_.insert(entry.branch_index);
  }

  // Marks the earlier failures of the change of `entry` whose test passed in it without a retry.
  void TrackChange(const Entry& entry) {
    if (!branches_with_failures_.contains(entry.branch_index)) return;
    const auto series = open_failures_.find(GetSeriesKey(entry));
    if (series == open_failures_.end()) return;
    std::erase_if(series->second, [&](const auto& open_failure) {
      const auto [test, index] = open_failure;
      const RunDigest& results = *entry.results;
      if (!results.passed.Contains(test) || results.GetVerdict(test) != Verdict::kPassed)
        return false;
      PastFailure& failure = GetHistory(test)->failures[index];
      failure.passed_on_later_commit = failure.run->source.commit != entry.run->source.commit;
      return true;
    });
    if (series->second.empty()) open_failures_.erase(series);
  }

  using SeriesKey = std::tuple<uint32_t, uint32_t, int64_t>;
  static SeriesKey GetSeriesKey(const Entry& entry) {
    return {entry.lane, entry.branch_index, entry.run->source.pull_request};
  }

  const IncidentIndex& incidents_;
  const TestSet& tests_;
  std::vector<FailureHistory*> history_by_test_;
  std::vector<uint32_t> clean_counts_;  // Indexed by TestId.
  // The failures that no pass has followed, as a test and an index into its `failures`.
  absl::flat_hash_map<SeriesKey, std::vector<std::pair<TestId, size_t>>> open_failures_;
  // The branches that were ever in `open_failures_`. Checking them does not read the run.
  absl::flat_hash_set<uint32_t> branches_with_failures_;
};

}  // namespace

FailureHistories CollectFailureHistories(const Timeline& timeline, const FailureStreaks& streaks,
                                         const IncidentIndex& incidents, const TestSet& tests,
                                         const std::function<bool(const Run&)>& is_included) {
  FailureHistories histories;
  if (tests.empty()) return histories;
  FailureHistoryBuilder builder(timeline, incidents, tests, histories);
  for (const Entry& entry : timeline.GetEntriesSince(Period::kPrevious)) {
    PrefetchTestsAfter(timeline, entry, &RunDigest::passed);
    PrefetchFailuresAfter(timeline, entry);
    if (!entry.is_outage && (!is_included || is_included(*entry.run))) builder.AddRun(entry);
  }
  builder.StoreCleanCounts();
  for (const auto& [test, flakes] : FindFlakes(timeline, streaks, incidents)) {
    for (const Flake& flake : flakes) builder.MarkFlake(test, flake);
  }
  for (const FailureStreak& streak : streaks.all) {
    if (streak.IsPersistent()) builder.MarkPersistentStreak(streak);
  }
  for (const VerifiedFix& fix : timeline.fixes) {
    const auto history = histories.find(timeline.catalog->test_of(fix.fingerprint));
    if (history != histories.end()) history->second.fixes.push_back(fix);
  }
  return histories;
}

FailureHistory SliceFailureHistory(const FailureHistory& history, size_t begin, size_t end) {
  const std::span failures(history.failures);
  end = std::min(end, failures.size());
  const int64_t clean_begin = begin > 0 ? failures[begin - 1].earlier_clean_count : 0;
  const int64_t clean_end =
      end < failures.size() ? failures[end].earlier_clean_count : history.clean_count;
  FailureHistory part{{std::from_range, failures.subspan(begin, end - begin)},
                      clean_end - clean_begin,
                      history.fixes};
  for (PastFailure& failure : part.failures) failure.earlier_clean_count -= clean_begin;
  return part;
}

bool HasTrunkFailureSince(const FailureHistory& history, Instant time) {
  return std::ranges::any_of(history.failures, [&](const PastFailure& failure) {
    return failure.on_trunk && failure.run->start >= time;
  });
}

Status LoadPastFailureModes(TestId test, FailureModeLoader& loader, FailureHistory& history) {
  const std::vector<const Run*> runs(std::from_range,
                                     history.failures | std::views::transform(&PastFailure::run));
  for (size_t index = 0; AttemptModes& modes : TRY(loader.LoadModesInRuns(runs, test)))
    history.failures[index++].modes = std::move(modes);
  return {};
}

}  // namespace testscope::analysis
