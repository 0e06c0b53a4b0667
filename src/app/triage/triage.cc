#include "app/triage/triage.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <string>
#include <utility>

#include "analysis/core/digest.h"
#include "analysis/failures/signature.h"
#include "app/history/test_history.h"
#include "base/mask.h"
#include "base/text.h"
#include "store/tables/annotations.h"

namespace testscope::app {
namespace {

constexpr size_t kMaxMarkTextBytes = 2000;

// Sanitizes `text` in the same way as an uploaded failure message, so that both produce the same
// signature.
void CleanMarkText(std::string& text) {
  CleanText(text);
  MaskSecrets(text);
  text = std::string(Truncate(Trim(text), kMaxMarkTextBytes));
}

Result<TestId> ResolveTestId(const Catalog& catalog, TestId test) {
  if (test == TestId{}) return test;
  return FindTest(catalog, ToUnderlying(test));
}

Status InferCycle(const ProjectView& view, TestId test, Mark& mark) {
  if (test != TestId{}) {
    const std::string& cycle = view.catalog().test(test).cycle;
    if (!mark.cycle.empty() && mark.cycle != cycle) {
      return InvalidInput("test {} is in the cycle '{}', not '{}'", ToUnderlying(test), cycle,
                          mark.cycle);
    }
    mark.cycle = cycle;
  }
  if (!mark.cycle.empty()) return {};
  if (mark.run != RunId{}) {
    mark.cycle = TRY(view.FindRun(mark.run))->cycle;
    return {};
  }
  mark.cycle = view.runs().empty() ? kDefaultName : view.runs().front()->cycle;
  if (std::ranges::all_of(view.runs(), [&](const Run* run) { return run->cycle == mark.cycle; })) {
    return {};
  }
  return InvalidInput("the project has several cycles; specify the cycle of the mark");
}

// Sets the example of `mark` to the failure of `test` in `run`, whose results are `digest`.
Status CopyMarkExample(const ProjectView& view, const Run& run, const analysis::RunDigest& digest,
                       TestId test, Mark& mark) {
  constexpr size_t kModeCacheBytes = 16 << 20;
  analysis::FailureModeCache cache(kModeCacheBytes);
  analysis::FailureModeLoader modes(view, cache);
  const analysis::FailureMessage& message = *digest.GetFailureMessage(test);
  const FailedAttempt attempt = TRY(modes.FindResultAttempt(run, test, message.text));
  const analysis::SharedFailureMode mode = TRY(cache.LoadMode(view, attempt));
  std::set<std::string> signatures{message.signature};
  for (const analysis::FailureRecord& failure : digest.failures) {
    if (!mode->has_informative_message || signatures.contains(failure.message->signature)) continue;
    if (TRY(modes.LoadResultMode(run, failure.test, failure.message->text))->id == mode->id) {
      signatures.insert(failure.message->signature);
    }
  }
  const Failure failure = TRY(view.ReadFailures({&attempt.failure_hash, 1})).front();
  mark.example = {attempt.fingerprint, failure, {signatures.begin(), signatures.end()}};
  mark.example_message = message.text;
  mark.signature = message.signature;
  mark.run = run.id;
  return {};
}

Status CopyLatestFailure(const ProjectView& view, TestId test, Mark& mark) {
  analysis::DigestReader reader(view);
  for (const Run* run : view.runs() | std::views::reverse) {
    if (run->cycle != mark.cycle || run->counts.failed + run->counts.flaky == 0) continue;
    if (mark.run != RunId{} ? run->id != mark.run : run->counts.failed == 0) continue;
    const analysis::RunDigest digest = TRY(reader.ReadDigest(*run));
    if (digest.GetFailureMessage(test) == nullptr ||
        (mark.run == RunId{} && !digest.failed.Contains(test)))
      continue;
    return CopyMarkExample(view, *run, digest, test, mark);
  }
  return InvalidInput("test {} has no failure to mark{}", ToUnderlying(test),
                      mark.run != RunId{} ? " in that run" : "");
}

// Returns whether `mark` has the Mark::test `test`, which may have been linked to another since.
bool HasMarkTest(const Catalog& catalog, const Mark& mark, TestId test) {
  return mark.test == test || ResolveTestId(catalog, mark.test).value_or(mark.test) == test;
}

// If a stored mark already covers the example of `mark`, gives `mark` its key, so that it is
// replaced and everything that it covered stays covered.
Status AdoptCoveringMarkKey(const ProjectView& view, Mark& mark) {
  const Catalog& catalog = view.catalog();
  const analysis::FailureMode mode = *analysis::ResolveMark(mark, catalog).mode;
  const TestId failed_test = catalog.test_of(mark.example->fingerprint);
  for (analysis::ResolvedMark& stored : TRY(ListMarks(view, mark.cycle))) {
    if (!stored.mode || !HasMarkTest(catalog, stored, mark.test) ||
        !CoversFailureMode(stored, catalog, failed_test, mode))
      continue;
    std::set<std::string> signatures(std::from_range, stored.example->signatures);
    signatures.insert_range(mark.example->signatures);
    mark.example = std::move(stored.example);
    mark.example->signatures.assign_range(signatures);
    mark.signature = std::move(stored.signature);
    mark.example_message = std::move(stored.example_message);
    mark.test = stored.test;
    mark.run = stored.run;
    break;
  }
  return {};
}

// Resolves the cycle, the signature, the test and the example of `mark`.
Status ResolveMarkKey(const ProjectView& view, TestId failed_test, Mark& mark) {
  CleanText(mark.cycle);
  CleanText(mark.signature);
  CleanMarkText(mark.example_message);
  if (std::max(mark.cycle.size(), mark.signature.size()) > kMaxMarkTextBytes) {
    return InvalidInput("a mark's cycle and signature may have {} bytes each", kMaxMarkTextBytes);
  }
  mark.test = TRY(ResolveTestId(view.catalog(), mark.test));
  failed_test = mark.test != TestId{} ? mark.test : TRY(ResolveTestId(view.catalog(), failed_test));
  TRY(InferCycle(view, failed_test, mark));
  if (!mark.signature.empty()) return {};
  if (mark.example_message.empty() && failed_test != TestId{}) {
    TRY(CopyLatestFailure(view, failed_test, mark));
    return AdoptCoveringMarkKey(view, mark);
  }
  mark.signature = analysis::ComputeSignature(mark.example_message);
  if (mark.signature.empty())
    return InvalidInput("a failure without a message can only be marked through its test");
  return {};
}

// Returns the stored marks that `selector` selects. There are several only if a change of the
// algorithm or a merge of tests made their keys equal.
Result<std::vector<analysis::ResolvedMark>> SelectMarks(const ProjectView& view,
                                                        const MarkSelector& selector) {
  Mark key{.cycle = ToCleanText(selector.cycle), .signature = ToCleanText(selector.signature)};
  key.test = TRY(ResolveTestId(view.catalog(), selector.test));
  TRY(InferCycle(view, key.test, key));
  // The caller may have passed a failure message instead of its signature.
  const std::string message_signature = analysis::ComputeSignature(key.signature);
  std::vector<analysis::ResolvedMark> marks = TRY(ListMarks(view, key.cycle));
  std::erase_if(marks, [&](const analysis::ResolvedMark& mark) {
    if (!HasMarkTest(view.catalog(), mark, key.test)) return true;
    if (!selector.failure_mode.empty()) return !mark.mode || mark.mode->id != selector.failure_mode;
    return mark.signature != key.signature && mark.signature != message_signature;
  });
  if (marks.empty()) {
    return Fail(ErrorKind::kNotFound, "the cycle '{}' has no mark for '{}'", key.cycle,
                selector.failure_mode.empty() ? key.signature : selector.failure_mode);
  }
  // A mark on the signature itself has no other key, so it is selected alone.
  const auto signature_mark =
      std::ranges::find_if(marks, [](const Mark& mark) { return !mark.example; });
  if (signature_mark != marks.end()) return std::vector{*signature_mark};
  return marks;
}

}  // namespace

Result<std::vector<analysis::ResolvedMark>> ListMarks(const ProjectView& view,
                                                      std::string_view cycle) {
  std::vector<analysis::ResolvedMark> marks;
  for (Mark& mark : TRY(store::ListMarks(view.db(), view.project().id))) {
    if (cycle.empty() || mark.cycle == cycle)
      marks.push_back(analysis::ResolveMark(std::move(mark), view.catalog()));
  }
  return marks;
}

Result<analysis::ResolvedMark> SetMark(store::Database& database, ProjectRepository& projects,
                                       std::string_view project, Mark mark, TestId failed_test) {
  std::unique_ptr<ProjectView> view = TRY(projects.OpenView(project));
  TRY(ResolveMarkKey(*view, failed_test, mark));
  CleanMarkText(mark.note);
  CleanMarkText(mark.marked_by);
  for (const Run* run : view->runs()) mark.last_run = std::max(mark.last_run, run->id);
  analysis::ResolvedMark resolved = analysis::ResolveMark(std::move(mark), view->catalog());
  const std::string project_name = view->project().name;
  view.reset();
  const ProjectId id = TRY(projects.EnsureProject(project_name)).id;
  TRY(database.WriteProject(
      id, [&](store::Connection& db) { return store::PutMark(db, id, resolved); }));
  return resolved;
}

Status ClearMark(store::Database& database, ProjectRepository& projects, std::string_view project,
                 const MarkSelector& selector) {
  std::unique_ptr<ProjectView> view = TRY(projects.OpenView(project));
  const std::vector<analysis::ResolvedMark> marks = TRY(SelectMarks(*view, selector));
  const ProjectId id = view->project().id;
  view.reset();
  return database.WriteProject(id, [&](store::Connection& db) -> Status {
    for (const Mark& mark : marks) TRY(store::DeleteMark(db, id, mark));
    return {};
  });
}

}  // namespace testscope::app
