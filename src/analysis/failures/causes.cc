#include "analysis/failures/causes.h"

#include <algorithm>
#include <array>
#include <optional>

#include "analysis/core/prefetch.h"
#include "analysis/core/statistics.h"
#include "analysis/flakiness/flake_matcher.h"

namespace testscope::analysis {
namespace {

std::vector<const FailureRecord*> FindBlockingFailures(const Context& context, const Entry& entry) {
  std::vector<const FailureRecord*> blocking_failures, excused;
  for (const FailureRecord& failure : entry.results->failures) {
    (context.quarantines.IsQuarantined(failure.test, entry.start()) ? excused : blocking_failures)
        .push_back(&failure);
  }
  return blocking_failures.empty() ? excused : blocking_failures;
}

bool IsNoiseCause(Cause cause) {
  return cause == Cause::kTestBug || cause == Cause::kEnvironment || cause == Cause::kFlaky ||
         cause == Cause::kNoTests;
}

struct CauseCounts {
  explicit CauseCounts(const std::vector<FailedRunCause>& failed_runs)
      : total(std::ssize(failed_runs)) {
    for (const FailedRunCause& run : failed_runs) {
      ++run_counts[ToUnderlying(run.cause)];
      noise_count += IsNoiseCause(run.cause);
    }
  }

  Percent GetPercentage(Cause cause) const {
    return ComputePercent(run_counts[ToUnderlying(cause)], total);
  }
  Percent GetNoisePercentage() const { return ComputePercent(noise_count, total); }

  int64_t total;
  int64_t noise_count = 0;
  std::array<int64_t, ToUnderlying(Cause::kNoTests) + 1> run_counts{};
};

// Assigns causes to failed runs. It loads a failure mode only if that can change a run's cause.
class RunCauseClassifier {
 public:
  explicit RunCauseClassifier(const Context& context)
      : context_(context),
        modes_(context.MakeModeLoader()),
        marks_(context.MakeMarkFinder(modes_)),
        flakes_(context, modes_) {
    if (context.all_branches != nullptr) all_branch_flakes_.emplace(*context.all_branches, modes_);
  }

  Result<Cause> Classify(const Entry& entry, const std::vector<const FailureRecord*>& failures) {
    Cause cause = Cause::kNoTests;
    std::vector<const FailureRecord*> possible_flakes;
    for (const FailureRecord* failure : failures) {
      if (const Mark* mark = TRY(marks_.FindMark(*entry.run, failure->test, *failure->message))) {
        cause = std::min(cause, mark->cause);
      } else if (cause > Cause::kUnmarked && context_.classification.IsFlaky(failure->test)) {
        cause = Cause::kFlaky;
        possible_flakes.push_back(failure);
      } else {
        cause = std::min(cause, Cause::kUnmarked);
      }
    }
    if (cause != Cause::kFlaky) return cause;
    for (const FailureRecord* failure : possible_flakes) {
      if (!TRY(IsFlakyFailure(*entry.run, failure->test))) return Cause::kUnmarked;
    }
    return cause;
  }

 private:
  Result<bool> IsFlakyFailure(const Run& run, TestId test) {
    if (TRY(flakes_.IsFlakyFailure(run, test))) return true;
    return all_branch_flakes_ ? all_branch_flakes_->IsFlakyFailure(run, test) : false;
  }

  const Context& context_;
  FailureModeLoader modes_;
  MarkFinder marks_;
  FlakeMatcher flakes_;
  std::optional<FlakeMatcher> all_branch_flakes_;  // See Context::all_branches.
};

}  // namespace

Result<std::vector<FailedRunCause>> FindFailureCauses(const Context& context, Period period) {
  RunCauseClassifier classifier(context);
  std::vector<FailedRunCause> failed_runs;
  for (const Entry& entry : context.timeline.GetEntriesIn(period)) {
    PrefetchFailuresAfter(context.timeline, entry);
    if (!entry.failed()) continue;
    std::vector<const FailureRecord*> blocking_failures = FindBlockingFailures(context, entry);
    const Cause cause = TRY(classifier.Classify(entry, blocking_failures));
    failed_runs.push_back({&entry, cause, std::move(blocking_failures)});
  }
  return failed_runs;
}

void CountFailureCauses(const Context& context, const std::vector<FailedRunCause>& current,
                        const std::vector<FailedRunCause>& previous, Signal& signal) {
  const CauseCounts current_counts(current), previous_counts(previous);
  signal.has_marks = !context.marks.empty();
  signal.red_runs = current_counts.total;
  signal.prev_red_runs = previous_counts.total;
  for (size_t cause = 0; cause < current_counts.run_counts.size(); ++cause) {
    if (current_counts.run_counts[cause] > 0)
      signal.by_cause.push_back({static_cast<Cause>(cause), current_counts.run_counts[cause]});
  }
  if (signal.has_marks) {
    signal.real_pct = current_counts.GetPercentage(Cause::kProductBug);
    signal.prev_real_pct = previous_counts.GetPercentage(Cause::kProductBug);
  }
  signal.noise_runs = current_counts.noise_count;
  signal.noise_pct = current_counts.GetNoisePercentage();
  signal.prev_noise_pct = previous_counts.GetNoisePercentage();
  signal.unmarked_pct = current_counts.GetPercentage(Cause::kUnmarked);
  signal.runs.reserve(current.size());
  for (size_t index = 0; index < current.size(); ++index) {
    const Entry& later_entry = *GetElementAhead(current, index, 6).entry;
    PrefetchBytes(later_entry.run, sizeof(Run));
    PrefetchObjects(later_entry.results->failures);
    const auto& [entry, cause, blocking_failures] = current[index];
    const Run& run = *entry->run;
    signal.runs.push_back({run.id, run.cycle, run.environment, run.source.branch, run.start, cause,
                           std::ssize(entry->results->failures), IsNoiseCause(cause)});
  }
  std::ranges::reverse(signal.runs);
}

}  // namespace testscope::analysis
