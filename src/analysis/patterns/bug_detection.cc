#include "analysis/patterns/bug_detection.h"

#include "base/text.h"

namespace testscope::analysis {

Status ListBugDetectingTests(const Context& context, Patterns& patterns) {
  if (context.marks.empty()) return {};
  struct FailureCount {
    int64_t count = 0;
    RunId last_run{};
  };
  struct MarkedFailures {
    FailureCount product_bugs, false_positives;
  };
  absl::flat_hash_map<TestId, MarkedFailures> by_test;
  FailureModeLoader modes = context.MakeModeLoader();
  MarkFinder marks = context.MakeMarkFinder(modes);
  for (const Entry& entry : context.timeline.GetEntriesIn(Period::kCurrent)) {
    for (const FailureRecord& failure : entry.results->failures) {
      const Mark* mark = TRY(marks.FindMark(*entry.run, failure.test, *failure.message));
      if (mark == nullptr || mark->cause == Cause::kOther || !context.MatchesOwner(failure.test))
        continue;
      MarkedFailures& marked_failures = by_test[failure.test];
      FailureCount& failure_count = mark->cause == Cause::kProductBug
                                        ? marked_failures.product_bugs
                                        : marked_failures.false_positives;
      failure_count = {failure_count.count + 1, entry.run->id};
    }
  }

  for (const auto& [test, marked_failures] : by_test) {
    const bool detected_bug = marked_failures.product_bugs.count > 0;
    const FailureCount& reported =
        detected_bug ? marked_failures.product_bugs : marked_failures.false_positives;
    (detected_bug ? patterns.caught_bugs : patterns.only_noise)
        .push_back({context.GetTestRef(test),
                    FormatCount(marked_failures.false_positives.count, "false alarm"),
                    reported.count, reported.last_run});
  }
  SortByCount(patterns.caught_bugs);
  SortByCount(patterns.only_noise);
  return {};
}

}  // namespace testscope::analysis
