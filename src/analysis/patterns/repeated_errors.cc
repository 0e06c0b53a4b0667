#include "analysis/patterns/repeated_errors.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <tuple>

#include "analysis/core/prefetch.h"

namespace testscope::analysis {

Result<std::vector<RepeatedError>> ListRepeatedErrors(const Context& context) {
  struct SignatureGroup {
    const FailureMessage* first_message = nullptr;
    const FailureRecord* last_failure = nullptr;
    const Run* last_run = nullptr;
    int64_t count = 0;
    absl::flat_hash_set<TestId> tests;
  };
  absl::flat_hash_map<uint64_t, SignatureGroup> by_signature;
  for (const Entry& entry : context.timeline.GetEntriesIn(Period::kCurrent)) {
    PrefetchFailuresAfter(context.timeline, entry);
    if (!entry.has_failed_tests()) continue;
    for (const FailureRecord& failure : entry.results->failures) {
      if (failure.message->signature.empty() || !context.MatchesOwner(failure.test)) continue;
      SignatureGroup& group = by_signature[failure.message->signature_hash];
      if (group.count++ == 0) group.first_message = failure.message.get();
      group.last_failure = &failure;
      group.last_run = entry.run;
      group.tests.insert(failure.test);
    }
  }

  FailureModeLoader modes = context.MakeModeLoader();
  MarkFinder marks = context.MakeMarkFinder(modes);
  std::vector<RepeatedError> errors;
  for (const auto& [hash, group] : by_signature) {
    if (group.count < 2) continue;
    const Mark* mark = TRY(
        marks.FindMark(*group.last_run, group.last_failure->test, *group.last_failure->message));
    errors.push_back({.message = group.first_message->text,
                      .signature = group.first_message->signature,
                      .count = group.count,
                      .tests = std::ssize(group.tests),
                      .test = context.GetTestRef(group.last_failure->test),
                      .run = group.last_run->id,
                      .marked_cause = mark != nullptr ? std::optional(mark->cause) : std::nullopt});
  }
  std::ranges::sort(errors, [](const RepeatedError& a, const RepeatedError& b) {
    return std::tie(b.count, b.tests, a.message) < std::tie(a.count, a.tests, b.message);
  });
  return errors;
}

}  // namespace testscope::analysis
