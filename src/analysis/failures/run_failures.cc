#include "analysis/failures/run_failures.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>

#include "analysis/search/reruns.h"
#include "analysis/search/run_search.h"
#include "model/default_branch.h"

namespace testscope::analysis {
namespace {

// Returns whether every failed attempt of `test` in `run` has a mode that it had in `baseline`.
Result<bool> HasBaselineModes(FailureModeLoader& modes, const Run& run, const Run& baseline,
                              TestId test) {
  const std::vector<SharedFailureMode> baseline_modes = TRY(modes.LoadAttemptModes(baseline, test));
  const std::vector<SharedFailureMode> run_modes = TRY(modes.LoadAttemptModes(run, test));
  return !run_modes.empty() && std::ranges::all_of(run_modes, [&](const SharedFailureMode& mode) {
    return MatchesAnyMode(*mode, baseline_modes);
  });
}

// Maps each test that fails in the baseline of `run` to the attempt in which it last ran.
Result<std::map<TestId, const Run*>> FindBaselineFailures(const History& history, const Run& run) {
  std::map<TestId, const Run*> failures;
  const Run* baseline = FindBaselineRun(history, run);
  if (baseline == nullptr) return failures;
  const Catalog& catalog = history.catalog();
  Results results;
  TRY(history.ReadResults(*baseline, results));
  for (const FailureDetails& details : results.failure_details) {
    if (results.verdict[details.index] == Verdict::kFailed)
      failures.emplace(catalog.test_of(results.fingerprint[details.index]), baseline);
  }
  for (const InheritedFailure& failure : TRY(ListInheritedFailures(history, *baseline)))
    failures.emplace(catalog.test_of(failure.result.fingerprint), failure.run);
  return failures;
}

FailureCategory GetGateCategory(const GateKindByTest& gate_kinds, TestId test) {
  const auto entry = gate_kinds.find(test);
  if (entry == gate_kinds.end()) return FailureCategory::kNew;
  const GateFailureKind kind = entry->second;
  if (kind == GateFailureKind::kKnownFlake || kind == GateFailureKind::kPassedOnRerun)
    return FailureCategory::kFlaky;
  return kind == GateFailureKind::kBrokenOnBase ? FailureCategory::kKnown : FailureCategory::kNew;
}

}  // namespace

Result<std::vector<FailureGroup>> GroupFailures(const History& history, const Context& context,
                                                const Run& run, const GateKindByTest& gate_kinds) {
  const Catalog& catalog = history.catalog();
  Results results;
  TRY(history.ReadResults(run, results));
  // On any other branch, the baseline's failure may have been caused by the same change.
  std::map<TestId, const Run*> baseline_failures;
  if (CountsForBranch(run, context.timeline.trunk))
    baseline_failures = TRY(FindBaselineFailures(history, run));

  FailureModeLoader modes = context.MakeModeLoader();
  std::vector<TestId> failed_tests;
  for (const FailureDetails& failure_details : results.failure_details) {
    if (results.verdict[failure_details.index] == Verdict::kFailed)
      failed_tests.push_back(catalog.test_of(results.fingerprint[failure_details.index]));
  }
  TRY(modes.PreloadModes(run, failed_tests));
  MarkFinder marks = context.MakeMarkFinder(modes);
  std::map<std::string, FailureGroup> by_mode;
  for (const FailureDetails& failure_details : results.failure_details) {
    if (results.verdict[failure_details.index] != Verdict::kFailed) continue;
    const TestId test = catalog.test_of(results.fingerprint[failure_details.index]);
    const FailureMessage message = MakeFailureMessage(failure_details.message);
    const auto baseline_failure = baseline_failures.find(test);
    RunFailure failure{GetTestResult(results, failure_details.index),
                       GetGateCategory(gate_kinds, test)};
    if (failure.category == FailureCategory::kNew && baseline_failure != baseline_failures.end() &&
        TRY(HasBaselineModes(modes, run, *baseline_failure->second, test))) {
      failure.category = FailureCategory::kKnown;
    }
    failure.mark = TRY(marks.FindMark(run, test, message));
    const SharedFailureMode mode = TRY(modes.LoadResultMode(run, test, message.text));
    by_mode.try_emplace(mode->id, mode).first->second.failures.push_back(std::move(failure));
  }

  std::vector<FailureGroup> groups;
  for (auto& [id, group] : by_mode) {
    std::ranges::stable_sort(group.failures, {}, &RunFailure::category);
    groups.push_back(std::move(group));
  }
  std::ranges::stable_sort(groups, {}, [](const FailureGroup& group) {
    const RunFailure& first = group.failures.front();
    return std::tuple(first.category, -std::ssize(group.failures),
                      std::string_view(first.result.message), first.result.fingerprint);
  });
  return groups;
}

}  // namespace testscope::analysis
