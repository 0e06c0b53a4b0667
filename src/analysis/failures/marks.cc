#include "analysis/failures/marks.h"

#include <algorithm>
#include <utility>

#include "analysis/failures/message_classifier.h"
#include "base/hash.h"

namespace testscope::analysis {
namespace {

// Unlike the gate, a mark also accepts an equal id, because a person chose that group of failures.
bool IsMarkedMode(const FailureMode& marked, const FailureMode& mode) {
  return marked.id == mode.id || IsSameFailureMode(marked, mode);
}

bool AppliesToTest(const Mark& mark, const Catalog& catalog, TestId test) {
  if (mark.test == TestId{}) return mark.cycle == catalog.test(test).cycle;
  // The marked test may have been linked to an older test after the mark was created.
  const FingerprintId fingerprint{ToUnderlying(mark.test)};
  return ToUnderlying(fingerprint) < catalog.id_limit() && catalog.test_of(fingerprint) == test;
}

}  // namespace

bool ResolvedMark::SpansTests() const {
  return test == TestId{} &&
         (mode ? mode->has_informative_message : scope == MarkScope::kSignature);
}

ResolvedMark ResolveMark(Mark mark, const Catalog& catalog) {
  ResolvedMark resolved{std::move(mark)};
  if (const std::optional<MarkedFailure>& example = resolved.example) {
    resolved.scope = MarkScope::kFailureMode;
    resolved.mode =
        DeriveFailureMode(example->failure, catalog.fingerprint(example->fingerprint).name);
  } else if (!IsInformativeSignature(resolved.signature)) {
    resolved.scope = MarkScope::kKnownLocations;
  }
  return resolved;
}

bool CoversFailureMode(const ResolvedMark& mark, const Catalog& catalog, TestId test,
                       const FailureMode& mode) {
  if (catalog.test_of(mark.example->fingerprint) == test) return IsMarkedMode(*mark.mode, mode);
  return mark.mode->id == mode.id;
}

MarkIndex::MarkIndex(std::vector<Mark> marks, const Catalog& catalog) : catalog_(&catalog) {
  std::ranges::stable_sort(
      marks, {}, [](const Mark& mark) { return std::pair(mark.test == TestId{}, !mark.example); });
  for (Mark& stored : marks) {
    const size_t index = marks_.size();
    const ResolvedMark& mark = marks_.emplace_back(ResolveMark(std::move(stored), catalog));
    if (!mark.example) {
      by_signature_hash_[ComputeHash64(mark.signature)].push_back(index);
      continue;
    }
    by_example_test_[catalog.test_of(mark.example->fingerprint)].push_back(index);
    if (!mark.SpansTests()) continue;
    for (const std::string& signature : mark.example->signatures) {
      by_signature_hash_[ComputeHash64(signature)].push_back(index);
    }
    const std::string_view error = ClassifyMessage("", mark.mode->error_key).environment_error;
    if (!error.empty()) by_environment_error_[error].push_back(index);
  }
}

std::vector<const ResolvedMark*> MarkIndex::FindCandidates(TestId test,
                                                           const FailureMessage& message) const {
  std::vector<const ResolvedMark*> candidates;
  const auto add_candidates = [&](const auto& indexes_by_key, auto key) {
    const auto indexes = indexes_by_key.find(key);
    if (indexes == indexes_by_key.end()) return;
    for (const size_t index : indexes->second) {
      if (AppliesToTest(marks_[index], *catalog_, test)) candidates.push_back(&marks_[index]);
    }
  };
  add_candidates(by_signature_hash_, message.signature_hash);
  add_candidates(by_example_test_, test);
  if (!by_environment_error_.empty()) {
    add_candidates(by_environment_error_, ClassifyMessage("", message.text).environment_error);
  }
  std::ranges::sort(candidates);
  candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());
  return candidates;
}

Result<const ResolvedMark*> MarkFinder::FindMark(const Run& run, TestId test,
                                                 const FailureMessage& message) {
  if (index_.empty()) return nullptr;
  for (const ResolvedMark* mark : index_.FindCandidates(test, message)) {
    if (TRY(Covers(*mark, run, test, message.text))) return mark;
  }
  return nullptr;
}

Result<bool> MarkFinder::Covers(const ResolvedMark& mark, const Run& run, TestId test,
                                std::string_view message) {
  if (mark.scope == MarkScope::kFailureMode) {
    return CoversFailureMode(mark, history_.catalog(), test,
                             *TRY(modes_.LoadResultMode(run, test, message)));
  }
  if (mark.scope == MarkScope::kSignature || run.id <= mark.last_run) return true;

  CoveredTests& covered_tests = *TRY(LoadCoveredTests(mark));
  const auto entry = covered_tests.find(test);
  if (entry == covered_tests.end()) return false;
  CoveredFailures& covered = entry->second;
  const SharedFailureMode mode = TRY(modes_.LoadResultMode(run, test, message));
  const auto is_same = [&](const SharedFailureMode& marked) {
    return IsMarkedMode(*marked, *mode);
  };
  if (std::ranges::any_of(covered.modes, is_same)) return true;
  while (!covered.unloaded.empty()) {
    const auto [covered_run, covered_message] = covered.unloaded.back();
    covered.unloaded.pop_back();
    const SharedFailureMode marked =
        TRY(modes_.LoadResultMode(*covered_run, test, covered_message->text));
    if (!std::ranges::contains(covered.modes, marked)) covered.modes.push_back(marked);
    if (is_same(marked)) return true;
  }
  return false;
}

Result<MarkFinder::CoveredTests*> MarkFinder::LoadCoveredTests(const ResolvedMark& mark) {
  if (const auto entry = covered_tests_.find(&mark); entry != covered_tests_.end())
    return &entry->second;
  std::vector<const Run*> runs;
  for (const Run* run : history_.runs()) {
    if (run->id <= mark.last_run && run->counts.failed > 0 && run->cycle == mark.cycle)
      runs.push_back(run);
  }
  const Digests digests = TRY(digests_.Load(history_, runs));
  CoveredTests& covered_tests = covered_tests_[&mark];
  for (size_t index = 0; index < runs.size(); ++index) {
    for (const FailureRecord& failure : digests.by_run_index[index]->failures) {
      if (failure.message->signature != mark.signature) continue;
      covered_tests[failure.test].unloaded.emplace_back(runs[index], failure.message);
    }
  }
  return &covered_tests;
}

}  // namespace testscope::analysis
