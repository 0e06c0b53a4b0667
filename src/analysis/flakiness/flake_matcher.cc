#include "analysis/flakiness/flake_matcher.h"

#include <algorithm>
#include <span>

#include "analysis/flakiness/run_counts.h"

namespace testscope::analysis {
namespace {

// To bound the number of comparisons, a test's failures are divided into blocks of this size, and
// each is assessed with its own block and the two adjacent ones.
constexpr size_t kFailuresPerBlock = 100;

const PastFailure* FindPastFailure(const FailureHistory& history, const Run& run) {
  const auto same_start = std::ranges::equal_range(
      history.failures, run.start, {}, [](const PastFailure& past) { return past.run->start; });
  const auto failure =
      std::ranges::find(same_start, run.id, [](const PastFailure& past) { return past.run->id; });
  return failure != same_start.end() ? &*failure : nullptr;
}

}  // namespace

Result<FlakeMatcher::Window*> FlakeMatcher::LoadWindow(TestId test, const FailureHistory& history,
                                                       size_t failure_index) {
  const size_t block = failure_index / kFailuresPerBlock;
  if (const auto window = windows_.find({test, block}); window != windows_.end())
    return &window->second;
  FailureHistory part =
      SliceFailureHistory(history, (std::max<size_t>(block, 1) - 1) * kFailuresPerBlock,
                          (block + 2) * kFailuresPerBlock);
  TRY(LoadPastFailureModes(test, modes_, part));
  return &windows_.try_emplace({test, block}, std::move(part)).first->second;
}

const FlakeAssessment& FlakeMatcher::Assess(Window& window, const SharedFailureMode& mode) const {
  for (const auto& [assessed_mode, assessment] : window.assessments) {
    if (assessed_mode->features == mode->features) return assessment;
  }
  return window.assessments
      .emplace_back(mode, AssessFlake(window.history, mode.get(), context_.timeline.trunk))
      .second;
}

std::vector<JobAttempts> FlakeMatcher::ListCommitAttempts(const Run& run, TestId test,
                                                          const Window& window,
                                                          const FailureMode& mode) {
  const auto count_failed_attempts = [&](const Run& other) {
    const PastFailure* failure = FindPastFailure(window.history, other);
    return failure != nullptr && MatchesAnyMode(mode, failure->modes) ? failure->failed_attempts
                                                                      : 0;
  };
  if (run.source.commit.empty()) return {{run.environment, count_failed_attempts(run)}};
  if (entries_by_commit_.empty()) {
    for (const Entry& entry : context_.timeline.GetEntriesSince(Period::kPrevious)) {
      if (!entry.is_outage) entries_by_commit_[entry.run->source.commit].push_back(&entry);
    }
  }
  std::vector<JobAttempts> attempts;
  for (const Entry* entry : entries_by_commit_[run.source.commit]) {
    const JobAttempts entry_attempts{entry->run->environment, count_failed_attempts(*entry->run),
                                     entry->results->passed.Contains(test)};
    if (entry_attempts.passed || entry_attempts.failed_count > 0)
      attempts.push_back(entry_attempts);
  }
  return attempts;
}

const RunCountByEnvironment& FlakeMatcher::GetRunCounts(TestId test) {
  const auto [counts, is_new] = run_counts_.try_emplace(test);
  if (is_new) {
    const Entries& entries = context_.timeline.all.entries;
    const std::span both_periods(
        std::ranges::lower_bound(entries, Period::kPrevious, {}, &Entry::period), entries.end());
    counts->second = CountRunsByEnvironment(both_periods, TestSet::FromIds({test}))[test];
  }
  return counts->second;
}

Result<bool> FlakeMatcher::IsFlakyFailure(const Run& run, TestId test) {
  if (!context_.classification.IsFlaky(test)) return false;
  const FailureHistory& history = context_.GetFlakyHistories().at(test);
  const PastFailure* failure = FindPastFailure(history, run);
  if (failure == nullptr || failure->in_persistent_streak) return false;
  if (failure->passed_on_same_commit) return true;

  const AttemptModes modes = TRY(modes_.LoadAttemptModes(run, test));
  if (modes.empty() || !std::ranges::all_of(modes, &FailureMode::has_evidence)) return false;
  Window& window = *TRY(LoadWindow(test, history, failure - history.failures.data()));
  failure = FindPastFailure(window.history, run);
  for (const SharedFailureMode& mode : modes) {
    const FlakeAssessment& flake = Assess(window, mode);
    if (!flake.is_confirmed || std::ranges::contains(flake.failures_after_resolution, failure))
      return false;
    const std::vector<JobAttempts> attempts = ListCommitAttempts(run, test, window, *mode);
    if (HasSeveralFailures(attempts) &&
        !TestChance(flake, GetRunCounts(test), attempts).is_explained)
      return false;
  }
  return true;
}

}  // namespace testscope::analysis
