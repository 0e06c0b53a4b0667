#include "analysis/failures/failure_streaks.h"

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "analysis/core/later_full_runs.h"
#include "analysis/core/prefetch.h"

namespace testscope::analysis {
namespace {

// Finds which of the tests that are absent from the latest run of a lane are removed.
class RemovalTracker {
 public:
  // `absent_tests` are the tracked tests that `entry` lacks. Each must have been in an added run.
  void AddRun(const Entry& entry, const TestSet& absent_tests) {
    if (!absent_tests.Includes(absent_tests_)) {
      removed_tests_ = removed_tests_ & absent_tests;
      for (Absence& absence : unconfirmed_) absence.tests = absence.tests & absent_tests;
      EraseEmptyAbsences();
    }
    if (TestSet new_tests = absent_tests - absent_tests_; !new_tests.empty())
      unconfirmed_.push_back({previous_run_, std::move(new_tests)});
    absent_tests_ = absent_tests;
    previous_run_ = entry.run;
    if (unconfirmed_.empty() || !CoversFullSuite(*entry.run, entry.partial)) return;
    for (Absence& absence : unconfirmed_) {
      absence.later_runs.AddRun(*entry.run, entry.partial);
      if (absence.later_runs.ConfirmRemovals(*absence.last_run))
        removed_tests_ |= std::exchange(absence.tests, {});
    }
    EraseEmptyAbsences();
  }

  const TestSet& removed_tests() const { return removed_tests_; }

 private:
  struct Absence {
    const Run* last_run = nullptr;
    TestSet tests;
    LaterFullRuns later_runs;
  };

  void EraseEmptyAbsences() {
    std::erase_if(unconfirmed_, [](const Absence& absence) { return absence.tests.empty(); });
  }

  const Run* previous_run_ = nullptr;
  TestSet absent_tests_, removed_tests_;
  std::vector<Absence> unconfirmed_;
};

// Builds failure streaks from the trunk runs of one lane.
class StreakTracker {
 public:
  StreakTracker(std::vector<FailureStreak>& streaks, std::vector<uint32_t>& streak_index_by_test)
      : streaks_(streaks), streak_index_by_test_(streak_index_by_test) {}

  void AddRun(const Entry& entry) {
    const RunDigest& results = *entry.results;
    if (active_tests_.empty() && !entry.has_failed_tests()) return;
    const TestSet passing = active_tests_ & results.passed;
    EndStreaks(passing, entry);
    for (const TestId test : results.failed - active_tests_) {
      streak_index_by_test_[ToUnderlying(test)] = streaks_.size();
      streaks_.push_back({.test = test, .first_failure = &entry});
    }
    for (const TestId test : results.failed) {
      ++GetStreak(test).failure_count;
      GetStreak(test).last_failure = &entry;
    }
    if (!results.failed.empty() && entry.may_share_commit) {
      failing_runs_[entry.run->source.commit].push_back(&entry);
    }

    active_tests_ = (active_tests_ - passing) | results.failed;
    const TestSet absent = active_tests_ - results.failed - results.skipped;
    removals_.AddRun(entry, absent);
    open_tests_ = ((open_tests_ & absent) - removals_.removed_tests()) | results.failed;
  }

  bool LacksFailingTest(const Entry& entry, const QuarantineIndex& quarantines) const {
    for (const TestId test : open_tests_) {
      if (!entry.results->HasTest(test) && !quarantines.IsQuarantined(test, entry.start()))
        return true;
    }
    return false;
  }

  void Finish() {
    for (const TestId test : active_tests_ - open_tests_) {
      GetStreak(test).state = removals_.removed_tests().Contains(test)
                                  ? FailureStreak::State::kRemoved
                                  : FailureStreak::State::kSkipped;
    }
  }

 private:
  FailureStreak& GetStreak(TestId test) {
    return streaks_[streak_index_by_test_[ToUnderlying(test)]];
  }

  void EndStreaks(const TestSet& passing, const Entry& entry) {
    if (passing.empty()) return;
    std::span<const Entry* const> same_commit_runs;
    if (entry.may_share_commit) same_commit_runs = failing_runs_[entry.run->source.commit];
    for (const TestId test : passing) {
      FailureStreak& streak = GetStreak(test);
      const bool failed_on_same_commit = std::any_of(
          std::ranges::lower_bound(same_commit_runs, streak.first_failure), same_commit_runs.end(),
          [&](const Entry* earlier) { return earlier->results->failed.Contains(test); });
      streak.ending_pass = &entry;
      streak.state =
          failed_on_same_commit ? FailureStreak::State::kDiscarded : FailureStreak::State::kFixed;
    }
  }

  std::vector<FailureStreak>& streaks_;
  std::vector<uint32_t>& streak_index_by_test_;  // Valid only for the tests in `active_tests_`.
  TestSet active_tests_, open_tests_;
  RemovalTracker removals_;
  std::unordered_map<std::string_view, Entries> failing_runs_;  // Keyed by commit.
};

}  // namespace

FailureStreaks FindFailureStreaks(const Timeline& timeline, const QuarantineIndex& quarantines) {
  FailureStreaks streaks{.lacks_failing_test = std::vector<bool>(timeline.entries.size())};
  std::vector<uint32_t> streak_index_by_test(timeline.catalog->id_limit());
  for (const Lane& lane : timeline.lanes) {
    StreakTracker tracker(streaks.all, streak_index_by_test);
    for (const Entry* entry : lane.entries) {
      PrefetchFailuresAfter(timeline, *entry);
      if (!entry->on_trunk) continue;
      if (!entry->is_outage && !entry->is_rerun_of_older_commit) tracker.AddRun(*entry);
      if (entry->passed() && tracker.LacksFailingTest(*entry, quarantines))
        streaks.lacks_failing_test[timeline.IndexOf(*entry)] = true;
    }
    tracker.Finish();
  }
  return streaks;
}

std::vector<const FailureStreak*> FindOpenStreaksWithoutVerdict(const Timeline& timeline,
                                                                const FailureStreaks& streaks) {
  std::vector<const FailureStreak*> open_streaks;
  for (const FailureStreak& streak : streaks.all) {
    if (streak.state != FailureStreak::State::kOpen) continue;
    const Lane& lane = timeline.lanes[streak.first_failure->lane];
    const auto has_verdict = [&](const LastSeenTests& group) {
      return !group.entry->is_rerun_of_older_commit && group.tests.Contains(streak.test);
    };
    if (!lane.retired && std::ranges::none_of(lane.known_at_end, has_verdict))
      open_streaks.push_back(&streak);
  }
  return open_streaks;
}

}  // namespace testscope::analysis
