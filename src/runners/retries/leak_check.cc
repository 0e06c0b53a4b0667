#include "runners/retries/leak_check.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"

namespace testscope::runners {
namespace {

constexpr int kMaxLeakCheckRunCount = 200;
// The limit for consecutive runs that failures of other tests make inconclusive.
constexpr int kMaxInconclusiveRunCount = 20;
// The limit for the failures of a test that has passed in this order. A job has many such tests,
// whose flake rates may be unknown, and their runs are short.
constexpr size_t kMaxRepeatedFailureCount = 20;

// Returns whether a test with `pass_mask` has not passed together with one of `other_masks`.
bool HasDisjointMask(uint64_t pass_mask, const std::set<uint64_t>& other_masks) {
  return std::ranges::any_of(other_masks, [&](uint64_t mask) { return (mask & pass_mask) == 0; });
}

// Checks one sequence. The first run has all of its tests. If other tests flake in that run, the
// further runs have only the pairs that have not passed together yet. A suspect is a test that
// first failed in the check and has no earlier flake. Any of its predecessors may have caused that,
// so only a run of all tests can clear it.
class SequenceCheck {
 public:
  SequenceCheck(TestSequence sequence, RetryPasses& passes, RetrySession& session,
                std::vector<RunnerTest>& order_dependent_tests)
      : sequence_(std::move(sequence)),
        passes_(passes),
        session_(session),
        log_(session.log()),
        order_dependent_tests_(order_dependent_tests) {}

  // Returns the tests whose unchecked passes could not be confirmed.
  std::vector<size_t> Execute() {
    int inconclusive_count = 0;
    for (int run_count = 0; run_count < kMaxLeakCheckRunCount; ++run_count) {
      if (full_run_duration_ > session_.GetRemainingTime()) AbandonTestsWithoutPass();
      const std::vector<size_t> pending_indexes = ListPendingTests();
      if (pending_indexes.empty()) break;
      const Progress progress = RunOnce(pending_indexes);
      inconclusive_count = progress == Progress::kMade ? 0 : inconclusive_count + 1;
      if (progress == Progress::kImpossible || inconclusive_count == kMaxInconclusiveRunCount)
        break;
    }
    for (const size_t index : ListPendingTests()) {
      if (suspect_indexes_.contains(index) && !failures_[index].empty()) LogFailures(index);
    }
    AbandonTestsWithoutPass();
    for (const size_t index : ListPendingTests()) {
      if (IsRetried(index)) Abandon(index);
    }
    // Any test that is still pending has no failure that shows it.
    if (!ListPendingTests().empty())
      AddError("the tests that ran late could not be checked after the earlier ones");
    return unconfirmed_indexes_;
  }

 private:
  enum class Progress : uint8_t { kMade, kInconclusive, kImpossible };

  const TestOutcome& GetTest(size_t index) const { return log_.tests()[index]; }
  bool IsRetried(size_t index) const { return passes_.unchecked.contains(index); }

  // A test that stays failed needs no evidence. It still runs, because it can leak state.
  bool MustPass(size_t index) const {
    return !exempt_indexes_.contains(index) && !passes_.trusted_indexes.contains(index) &&
           (IsRetried(index) || suspect_indexes_.contains(index) || IsPass(GetTest(index).verdict));
  }

  // Returns the tests that have not passed together with every other test, or never.
  std::vector<size_t> ListPendingTests() const {
    std::set<uint64_t> masks;
    for (const SequenceMember& member : sequence_) {
      if (MustPass(member.index)) masks.insert(member.pass_mask);
    }
    std::vector<size_t> indexes;
    for (const SequenceMember& member : sequence_) {
      if (MustPass(member.index) && HasDisjointMask(member.pass_mask, masks))
        indexes.push_back(member.index);
    }
    return indexes;
  }

  // Leaves the retried test `index` failed.
  void Abandon(size_t index) {
    exempt_indexes_.insert(index);
    unconfirmed_indexes_.push_back(index);
  }

  // Abandons the retried tests that only a run of all tests could confirm, so that they keep no
  // other test pending. The gate excuses a known flake unless it sees improbably many failures.
  void AbandonTestsWithoutPass() {
    constexpr double kMinChanceProbability = 0.005;
    for (const auto& [index, pass_mask] : sequence_) {
      if (pass_mask != 0 || !IsRetried(index) || !MustPass(index)) continue;
      const size_t failure_count = failures_[index].size();
      const double flake_rate = session_.GetHistory(index).flake_rate.value_or(0);
      if (failure_count > 0 && std::pow(flake_rate, failure_count + 1) < kMinChanceProbability) {
        LogFailures(index);
      } else {
        Abandon(index);
      }
    }
  }

  bool NeedsAllTests() const {
    const auto is_suspect = [&](size_t index) { return suspect_indexes_.contains(index); };
    return std::ranges::any_of(ListPendingTests(), is_suspect) ||
           std::ranges::any_of(sequence_, [&](const SequenceMember& member) {
             return member.pass_mask == 0 && MustPass(member.index);
           });
  }

  void AddError(std::string message) {
    if (log_.HasErrors()) return;
    session_.PrintMessage(message);
    log_.AddError(std::move(message));
  }

  RunRequest PlanRequest(const std::vector<size_t>& pending_indexes) const {
    if (!NeedsAllTests()) return session_.SelectInOrder(pending_indexes);
    if (needs_whole_suite_) return {.workers = WorkerMode::kOne};
    std::vector<size_t> indexes;
    for (const SequenceMember& member : sequence_) {
      if (!omitted_indexes_.contains(member.index)) indexes.push_back(member.index);
    }
    return session_.SelectInOrder(indexes);
  }

  Progress RunOnce(const std::vector<size_t>& pending_indexes) {
    const RunRequest request = PlanRequest(pending_indexes);
    session_.PrintMessage(
        Format("checking for leaked state: running {} in the original order",
               request.tests ? FormatCount(std::ssize(*request.tests), "test") : "all tests"));
    const std::optional<RunOutcome> run = session_.Run(request, RunPurpose::kExperiment);
    if (!run || run->timed_out) return Progress::kImpossible;
    if (NeedsAllTests()) full_run_duration_ = run->duration;
    log_.KeepAttachments(*run);
    if (HasFailureOutsideTests(*run)) {
      // A failed test can hide such an error in the first run, as with a check at exit.
      const std::vector<Failure> errors = run->GetErrors();
      AddError(Format("the check for leaked state failed outside its tests: {}",
                      errors.empty() ? Format("exit code {}", run->exit_code)
                                     : std::string(GetFailureHeadline(errors.front()))));
    }

    std::map<size_t, const TestOutcome*> results;
    bool has_failed_test = false, has_unknown_test = false;
    for (const TestOutcome& result : run->tests) {
      const bool has_failed = result.verdict == Verdict::kFailed;
      has_failed_test |= has_failed;
      if (log_.Contains(result.test)) {
        results[log_.GetIndex(result.test)] = &result;
        continue;
      }
      has_unknown_test = true;
      if (has_failed && !request.tests) return Progress::kInconclusive;
    }
    const size_t excluded_count = exempt_indexes_.size() + omitted_indexes_.size();
    AssessNewFailures(*run, results);
    if (run->unexecuted_tests ? run->unexecuted_tests->empty() : !has_failed_test) {
      // A subtest with a new name has run with its parent. Any other test with a new name in each
      // process cannot be selected, so it runs only as a part of the whole suite.
      const bool lacks_test = ExemptUnrepeatableTests(pending_indexes, results);
      if (lacks_test && !has_unknown_test && !std::exchange(needs_whole_suite_, true))
        return session_.GetCapabilities().can_run_all ? Progress::kMade : Progress::kImpossible;
    } else {
      // A test that stays failed may have crashed the process.
      for (const auto& [index, result] : results) {
        if (result->verdict == Verdict::kFailed && !MustPass(index)) omitted_indexes_.insert(index);
      }
    }
    if (ApplyResults(*run, results) ||
        exempt_indexes_.size() + omitted_indexes_.size() > excluded_count) {
      return Progress::kMade;
    }
    return has_failed_test ? Progress::kInconclusive : Progress::kImpossible;
  }

  // A test that the log has as skipped can fail here if a flake was the reason for skipping it.
  void AssessNewFailures(const RunOutcome& run,
                         const std::map<size_t, const TestOutcome*>& results) {
    constexpr size_t kMaxLoadedHistoryCount = 50;
    for (const auto& [index, pass_mask] : sequence_) {
      const auto result = results.find(index);
      if (result == results.end() || result->second->verdict != Verdict::kFailed ||
          GetTest(index).verdict == Verdict::kFailed || !assessed_indexes_.insert(index).second) {
        continue;
      }
      TestHistory history;
      if (IsPass(GetTest(index).verdict) && assessed_indexes_.size() <= kMaxLoadedHistoryCount)
        history =
            session_.LoadHistoryAfterFailure(index, CopyExecutions(run, *result->second).back());
      if (!history.flake_rate) suspect_indexes_.insert(index);
      if (IsTooFrequentToCheck(history)) exempt_indexes_.insert(index);
    }
  }

  // Exempts the passed tests that a complete run skipped or lacks. Returns whether it lacks any.
  bool ExemptUnrepeatableTests(const std::vector<size_t>& indexes,
                               const std::map<size_t, const TestOutcome*>& results) {
    bool lacks_test = false;
    for (const size_t index : indexes) {
      if (IsRetried(index) || suspect_indexes_.contains(index)) continue;
      const auto result = results.find(index);
      lacks_test |= result == results.end();
      if (result == results.end() || result->second->verdict == Verdict::kSkipped)
        exempt_indexes_.insert(index);
    }
    return lacks_test;
  }

  // Returns whether the run had a result that counts for or against a pending test.
  bool ApplyResults(const RunOutcome& run, const std::map<size_t, const TestOutcome*>& results) {
    const auto get_verdict = [&](size_t index) {
      const auto result = results.find(index);
      return result == results.end() ? Verdict::kSkipped : result->second->verdict;
    };
    std::set<uint64_t> passed_masks;
    for (const SequenceMember& member : sequence_) {
      if (MustPass(member.index) && IsPass(get_verdict(member.index)))
        passed_masks.insert(member.pass_mask);
    }
    bool is_conclusive = false, has_new_pair = false;
    for (const SequenceMember& member : sequence_) {
      const Verdict verdict = get_verdict(member.index);
      if (MustPass(member.index) && verdict != Verdict::kSkipped &&
          (member.pass_mask == 0 || HasDisjointMask(member.pass_mask, passed_masks))) {
        is_conclusive = true;
        if (IsPass(verdict)) {
          has_new_pair = true;
          failures_.erase(member.index);
        } else {
          AddFailure(member, std::move(CopyExecutions(run, *results.at(member.index)).back()));
        }
      }
    }
    // Each run that is kept shifts an older one out of the masks.
    if (!has_new_pair) return is_conclusive;
    for (auto& [index, pass_mask] : sequence_)
      pass_mask = pass_mask << 1 | (IsPass(get_verdict(index)) ? 1U : 0U);
    return is_conclusive;
  }

  // Returns the number of failures that rule out chance. One suffices for a test without flakes
  // that has never passed in this order.
  size_t GetFailureLimit(const SequenceMember& member) {
    if (suspect_indexes_.contains(member.index)) return ComputeAutomaticRetryCount(1.0);
    if (member.pass_mask != 0 || !IsRetried(member.index)) return kMaxRepeatedFailureCount;
    const std::optional<double> flake_rate = session_.GetHistory(member.index).flake_rate;
    return flake_rate ? ComputeAutomaticRetryCount(flake_rate) : 1;
  }

  void AddFailure(const SequenceMember& member, Execution failure) {
    std::vector<Execution>& failures = failures_[member.index];
    MarkAsExperiment("run again in the original order", failures.emplace_back(std::move(failure)));
    if (failures.size() >= GetFailureLimit(member)) LogFailures(member.index);
  }

  void LogFailures(size_t index) {
    std::vector<Execution> failures = std::exchange(failures_[index], {});
    const RunnerTest& test = GetTest(index).test;
    if (auto pass = passes_.unchecked.extract(index)) {
      log_.AppendAttempts(index, std::move(pass.mapped()));
      order_dependent_tests_.push_back(test);
    } else {
      session_.PrintMessage(
          Format("{} {} at first, but failed {} in the check: it depends on whether a flaky test "
                 "passes, or it cannot run twice",
                 test.display_name, IsPass(GetTest(index).verdict) ? "passed" : "was skipped",
                 FormatCount(std::ssize(failures), "time")));
    }
    suspect_indexes_.erase(index);
    // The gate needs all of them to tell this from a known flake.
    log_.AppendAttempts(index, std::move(failures));
  }

  TestSequence sequence_;
  RetryPasses& passes_;
  RetrySession& session_;
  JobLog& log_;
  std::vector<RunnerTest>& order_dependent_tests_;
  std::map<size_t, std::vector<Execution>> failures_;  // Since the last pass that counted.
  std::set<size_t> exempt_indexes_;                    // They need not pass.
  std::set<size_t> omitted_indexes_;                   // They do not run.
  std::set<size_t> assessed_indexes_;                  // Their first failure was in the check.
  std::set<size_t> suspect_indexes_;
  std::vector<size_t> unconfirmed_indexes_;
  Millis full_run_duration_{};  // Of the last run of all tests.
  bool needs_whole_suite_ = false;
};

}  // namespace

bool IsTooFrequentToCheck(const TestHistory& history) {
  constexpr uint32_t kMaxFullRunCount = 5;
  return history.is_known_flake &&
         ComputeAutomaticRetryCount(history.flake_rate) > kMaxFullRunCount;
}

std::vector<RunnerTest> CheckForLeakedState(RetryPasses& passes, RetrySession& session) {
  std::vector<RunnerTest> order_dependent_tests;
  std::set<size_t> unconfirmed_indexes;
  for (const TestSequence& sequence : session.sequences().sequences()) {
    unconfirmed_indexes.insert_range(
        SequenceCheck(sequence, passes, session, order_dependent_tests).Execute());
  }
  for (auto& [index, attempts] : std::exchange(passes.unchecked, {})) {
    if (unconfirmed_indexes.contains(index)) {
      session.PrintMessage(
          Format("{} passed alone but was not confirmed in the original order, so it stays failed",
                 session.log().tests()[index].test.display_name));
    } else {
      session.log().AppendAttempts(index, std::move(attempts));
    }
  }
  return order_dependent_tests;
}

}  // namespace testscope::runners
