#include "runners/experiments/diagnose.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runners/experiments/diagnosis_report.h"
#include "runners/experiments/probes.h"
#include "runners/experiments/related_tests.h"

namespace testscope::runners {
namespace {

constexpr double kFamilyErrorRate = 0.02;
// A probe with this log-likelihood ratio against the baseline is worth a confirmation.
constexpr double kMinSuspectRatio = 3;
// A probe with this ratio is tried again, and the cause is not yet said to be chance.
constexpr double kMinUndecidedRatio = 1.5;
constexpr int64_t kMaxProbeRoundCount = 40;
// The search for a failure ends after this many passes, which rule out a rate of 0.05%.
constexpr int64_t kMaxCleanAttemptCount = 6000;
constexpr int64_t kMaxProbeRepeatCount = 100;
// The search ends after this many rounds in which only a busy CPU prevented a conclusion.
constexpr int64_t kMaxBusyCpuCount = 3;

// Returns whether the trials so far make it unlikely that more of them confirm a difference.
bool IsConfirmationFutile(FailureCounts treatment, FailureCounts control, double separation,
                          int64_t pair_count) {
  const auto pairs = static_cast<double>(pair_count);
  if (control.failures >= 2 && pair_count >= 4 && GetEValue(treatment, control) < 1) return true;
  const double expected_difference = separation * pairs;
  const auto difference = static_cast<double>(treatment.failures - control.failures);
  return pair_count >= 3 && difference < std::min(expected_difference, pairs / 2) / 4 &&
         (expected_difference >= 3 || pair_count >= 12);
}

// Tries probes until `finding_` is set.
class Diagnostician {
 public:
  explicit Diagnostician(ExperimentSession& session)
      : session_(session), baseline_(session.GetBaseline()), suite_(baseline_) {
    suite_.whole_suite = true;
  }

  Result<Diagnosis> Run() {
    const Trial& first_trial = *TRY(session_.Run(baseline_));
    if (first_trial.counts.attempts == 0)
      return InvalidInput("{}: {}", session_.GetTestName(), first_trial.problem);
    ChooseRepeatCount(first_trial);
    const Status status = SearchCause();
    if (!status && !session_.has_exhausted_budget()) return std::unexpected(status.error());
    CauseFinding finding = finding_ ? *finding_ : SummarizeWithoutCause();
    finding.max_repeat_count = GetRepeatCount(finding.condition);
    finding.was_cpu_busy = busy_cpu_count_ > 0;
    finding.was_suite_too_slow = !suite_.whole_suite;
    return DescribeFinding(session_, finding);
  }

 private:
  // The repeats in a process take about as long as starting the runner, or a second.
  void ChooseRepeatCount(const Trial& trial) {
    if (!session_.capabilities().can_repeat) return;
    const Millis test_duration = std::max(Millis(1), trial.test_duration / trial.counts.attempts) +
                                 session_.capabilities().repeat_overhead;
    const Millis overhead = std::clamp<Millis>(trial.duration - trial.test_duration,
                                               std::chrono::seconds(1), std::chrono::seconds(5));
    repeat_count_ = std::clamp<int64_t>(overhead / test_duration, 1, kMaxProbeRepeatCount);
  }

  int64_t GetRepeatCount(const RunCondition& condition) const {
    if (!condition.is_alone() || session_.has_dependent_repeats()) return 1;
    return condition.busy_threads > 0 ? (repeat_count_ + 3) / 4 : repeat_count_;
  }

  Result<const Trial*> Sample(const RunCondition& condition) {
    return session_.Run(condition, GetRepeatCount(condition));
  }

  bool AlwaysFailsAlone() const { return session_.CountAttempts(baseline_).always_failed(); }
  bool IsIntermittentAlone() const {
    return session_.CountAttempts(baseline_).failures > 0 && !AlwaysFailsAlone();
  }

  FailureCounts CountAllAttempts() const {
    FailureCounts counts;
    for (const ConditionTrials& entry : session_.history())
      counts.Add(session_.CountAttempts(entry.condition));
    return counts;
  }

  Status SearchCause() {
    for (int64_t round = 0; round < kMaxProbeRoundCount && busy_cpu_count_ < kMaxBusyCpuCount;
         ++round) {
      TRY(RunRound(round));
      if (finding_) return {};
      const FailureCounts counts = CountAllAttempts();
      if (counts.failures == 0 && counts.attempts >= kMaxCleanAttemptCount) return {};
      if (counts.always_failed()) {
        if (!TRY(FailsWithoutContention()) || !AlwaysFailsAlone()) continue;
        finding_ = {.cause = FlakeCause::kDeterministic,
                    .condition = baseline_,
                    .processes = CountProcesses(baseline_)};
        return {};
      }
      std::erase_if(suspects_, [&](const RunCondition& probe) {
        return !IsSuspect(probe, kMinUndecidedRatio);
      });
      if (!IsIntermittentAlone() || !suspects_.empty() || !has_compared_contention_) continue;
      if (HasPassedUnderContention() || TRY(FailsWithoutContention()))
        return ConcludeNondeterministic();
    }
    return {};
  }

  bool HasPassedUnderContention() const {
    return std::ranges::any_of(session_.history(), [&](const ConditionTrials& entry) {
      const FailureCounts counts = session_.CountAttempts(entry.condition);
      return entry.condition.busy_threads > 0 && counts.failures < counts.attempts;
    });
  }

  // Returns whether the test has a failure alone that the load of other programs does not explain.
  // On a busy machine the baseline is itself under contention, so a test that depends on timing
  // fails under every condition.
  Result<bool> FailsWithoutContention() {
    // An attempt that is this short has not waited for the CPU.
    constexpr Millis kMaxUndelayedDuration(5);
    const auto has_failed_at_once = [&](const Trial& trial) {
      return trial.counts.failures > 0 && session_.capabilities().reports_durations &&
             trial.test_duration < kMaxUndelayedDuration * trial.counts.attempts;
    };
    if (std::ranges::any_of(session_.GetTrials(baseline_), has_failed_at_once)) return true;
    if (session_.IsCpuAvailable()) {
      const bool has_failed = TRY(Sample(baseline_))->counts.failures > 0;
      if (session_.IsCpuAvailable()) return has_failed;
    }
    ++busy_cpu_count_;
    return false;
  }

  Status RunRound(int64_t round) {
    constexpr int kSingleAttemptSampleCount = 4;
    const bool needs_samples = round > 0 && GetRepeatCount(baseline_) == 1;
    for (int i = 0; i < (needs_samples ? kSingleAttemptSampleCount : 1); ++i)
      TRY(Sample(baseline_));
    TRY(TryProbes(std::exchange(suspects_, {})));

    ProbeInput input{
        .baseline = baseline_, .capabilities = session_.capabilities(), .round = round};
    // Contention is the most expensive probe, but the likeliest cause of an intermittent failure.
    const bool is_intermittent = IsIntermittentAlone();
    if (is_intermittent) TRY(TryContention(input));
    TRY(TrySuite(input));
    input.always_fails = AlwaysFailsAlone();
    TRY(TryProbes(PlanOrderProbes(input)));
    TRY(TryProbes(PlanWorkerProbes(input)));
    TRY(TryProbes(PlanEnvironmentProbes(input)));
    if (!is_intermittent && !AlwaysFailsAlone()) TRY(TryContention(input));
    return {};
  }

  Status TryContention(const ProbeInput& input) {
    // One pass under load does not show that the load has no effect on an intermittent failure.
    constexpr int64_t kMinAttemptCount = 4;
    const RunCondition probe = PlanContentionProbe(input);
    TRY(TryProbes({probe}));
    for (int64_t i = 1; i < kMinAttemptCount && IsIntermittentAlone(); ++i) {
      if (session_.CountAttempts(probe).attempts < kMinAttemptCount) TRY(TryProbes({probe}));
    }
    has_compared_contention_ |= IsIntermittentAlone();
    return {};
  }

  // Runs the suite in its own order, and sets the members of `input` that describe it.
  Status TrySuite(ProbeInput& input) {
    if (finding_) return {};
    if (suite_.whole_suite && (input.round > 0 || session_.GetTrials(suite_).empty())) {
      if (TRY(session_.Run(suite_, 1, session_.budget() * 2 / 5))->timed_out) NarrowSuite();
    }
    if (!suite_.companions.empty() &&
        TRY(session_.Run(suite_, 1, session_.budget() / 5))->timed_out) {
      suite_ = baseline_;
    }
    input.suite = suite_;
    if (suite_.is_alone()) return {};
    const Trial& trial = session_.GetTrials(suite_).back();
    const std::vector<RunnerTest>& inseparable = session_.GetTrials(baseline_).front().other_tests;
    for (const RunnerTest& test : trial.other_tests) {
      if (!std::ranges::contains(inseparable, test)) input.other_tests.push_back(test);
    }
    input.is_last_in_suite =
        trial.counts.attempts > 0 && trial.predecessor_count == trial.other_tests.size();
    return EvaluateProbe(suite_);
  }

  // Replaces the suite with the tests that share the test's container.
  void NarrowSuite() {
    suite_ = baseline_;
    for (const RunnerTest& test : session_.known_tests()) {
      if (test.container == session_.test().container && test != session_.test())
        suite_.companions.push_back(test);
    }
  }

  Status TryProbes(const std::vector<RunCondition>& probes) {
    for (RunCondition probe : probes) {
      if (finding_) break;
      if (TRY(Sample(probe))->counts.attempts == 0 && !probe.locale.empty()) {
        probe.locale.clear();
        if (probe != baseline_) TRY(Sample(probe));
      }
      TRY(EvaluateProbe(probe));
    }
    return {};
  }

  Status EvaluateProbe(const RunCondition& probe) {
    const bool is_suspect = TRY(Screen(probe));
    if (IsSuspect(probe, kMinUndecidedRatio) && !std::ranges::contains(suspects_, probe))
      suspects_.push_back(probe);
    if (!is_suspect) return {};
    if (probe.busy_threads > 0) return Confirm(FlakeCause::kTiming, probe, baseline_);
    if (probe.parallel) return ExplainWorkers(probe);
    return probe.is_alone() ? ExplainEnvironment(probe) : ExplainOrder(probe);
  }

  // Returns whether the rate of `probe` differs notably, in the direction that would explain the
  // outcome of the test alone.
  bool DiffersFromBaseline(const RunCondition& probe) const {
    const FailureCounts counts = session_.CountAttempts(probe);
    if (counts.attempts == 0) return false;
    if (AlwaysFailsAlone()) return !counts.always_failed();
    const double baseline_rate = session_.CountAttempts(baseline_).rate();
    return counts.rate() > std::min(1.5 * baseline_rate, baseline_rate + 0.15);
  }

  bool IsSuspect(const RunCondition& probe, double min_ratio = kMinSuspectRatio) const {
    return DiffersFromBaseline(probe) &&
           GetLogLikelihoodRatio(session_.CountAttempts(probe),
                                 session_.CountAttempts(baseline_)) >= min_ratio;
  }

  // Samples `probe` and the baseline while their difference is neither clear nor gone.
  Result<bool> Screen(const RunCondition& probe) {
    constexpr int kMaxSampleCount = 10;
    for (int i = 0; !IsSuspect(probe) && DiffersFromBaseline(probe); ++i) {
      if (i == kMaxSampleCount) break;
      const bool has_fewer_attempts =
          session_.CountAttempts(probe).attempts < session_.CountAttempts(baseline_).attempts;
      TRY(Sample(has_fewer_attempts ? probe : baseline_));
    }
    // Among many probes of an intermittent test, one often stands out by chance. Sampling it again
    // is much cheaper than a search or a confirmation.
    for (const RunCondition* condition : {&probe, &baseline_, &probe}) {
      if (IsIntermittentAlone() && IsSuspect(probe)) TRY(Sample(*condition));
    }
    return IsSuspect(probe);
  }

  Status ExplainOrder(const RunCondition& probe) {
    const bool needs_setup = AlwaysFailsAlone();
    const std::optional<RunCondition> related = TRY(
        FindRelatedTests(session_, probe, needs_setup ? TestEffect::kPass : TestEffect::kFailure));
    if (!related && !(probe.whole_suite && IsSuspect(probe))) return {};
    const RunCondition condition = related.value_or(probe);
    return needs_setup ? Confirm(FlakeCause::kMissingSetup, baseline_, condition)
                       : Confirm(FlakeCause::kOrderDependent, condition, baseline_);
  }

  Status ExplainWorkers(const RunCondition& probe) {
    RunCondition condition = WithCompanions(probe, {});
    if (!probe.is_alone()) TRY(Sample(condition));
    if (!TRY(Screen(condition))) {
      const auto related = TRY(FindRelatedTests(session_, probe, TestEffect::kFailure));
      if (!related && !probe.whole_suite) return {};
      condition = related.value_or(probe);
    }
    RunCondition control = condition;
    control.parallel = false;
    return Confirm(FlakeCause::kParallelism, condition, control);
  }

  Status ExplainEnvironment(const RunCondition& probe) {
    for (const RunCondition& part : SplitEnvironmentProbe(probe, baseline_)) {
      if (part != probe) TRY(Sample(part));
      if (!TRY(Screen(part))) continue;
      const FlakeCause cause = !part.time_zone.empty() ? FlakeCause::kTimeZone
                               : !part.locale.empty()  ? FlakeCause::kLocale
                                                       : FlakeCause::kHashOrder;
      TRY(AlwaysFailsAlone() ? Confirm(cause, baseline_, part) : Confirm(cause, part, baseline_));
      if (finding_) break;
    }
    return {};
  }

  TrialDesign DesignConfirmation(const RunCondition& treatment, const RunCondition& control) const {
    const FailureCounts counts = session_.CountAttempts(treatment);
    // The probe was selected for its high rate, so its true rate tends to be lower.
    const double rate = counts.always_failed() && treatment.busy_threads == 0
                            ? 1
                            : (counts.rate() + GetMinFailureRate(counts)) / 2;
    // A process that ends at its first failure, as after a panic, cannot have a second one.
    const bool stops_early = std::ranges::any_of(
        session_.GetTrials(treatment),
        [](const Trial& trial) { return trial.counts.attempts < trial.repeat_count; });
    const int64_t max_repeat_count = std::min(GetRepeatCount(treatment), GetRepeatCount(control));
    return ChooseTrialDesign(rate, session_.CountAttempts(control).rate(), max_repeat_count,
                             stops_early ? 1 : max_repeat_count);
  }

  // Sets `finding_` if new trials show that `treatment` fails more often than `control`. The trials
  // alternate, so that a change in the machine's load affects both.
  Status Confirm(FlakeCause cause, const RunCondition& treatment, const RunCondition& control) {
    constexpr int64_t kMaxPairCount = 60;
    // The nth test may err with 1/(n(n+1)) of the error rate, and these shares add up to 1.
    ++confirmation_count_;
    const auto correction = static_cast<double>(confirmation_count_ * (confirmation_count_ + 1));
    const TrialDesign design = DesignConfirmation(treatment, control);
    const auto observe = [&](const Trial& trial, int64_t min_failure_count) {
      if (trial.counts.attempts == 0) return FailureCounts();
      return FailureCounts{1, trial.counts.failures >= min_failure_count ? 1 : 0};
    };
    FailureCounts treated, controlled, processes;
    for (int64_t pair_count = 1; pair_count <= kMaxPairCount; ++pair_count) {
      const Trial& trial = *TRY(session_.Run(treatment, design.repeat_count));
      treated.Add(observe(trial, design.min_failure_count));
      processes.Add(observe(trial, 1));
      controlled.Add(
          observe(*TRY(session_.Run(control, design.repeat_count)), design.min_failure_count));
      const double e_value = GetEValue(treated, controlled);
      if (e_value * kFamilyErrorRate >= correction) {
        finding_ = {cause,     treatment,          control, correction / e_value,
                    processes, design.repeat_count};
        break;
      }
      if (IsConfirmationFutile(treated, controlled, design.separation, pair_count)) break;
    }
    return {};
  }

  // Returns the outcomes of the first attempts of the processes under `condition`.
  FailureCounts CountProcesses(const RunCondition& condition) const {
    FailureCounts counts;
    for (const Trial& trial : session_.GetTrials(condition)) {
      if (trial.counts.attempts > 0) counts.Add({1, trial.first_attempt_failed ? 1 : 0});
    }
    return counts;
  }

  // Also measures how often a process fails, which a verification needs.
  Status ConcludeNondeterministic() {
    constexpr int64_t kMinFailedProcessCount = 4;
    constexpr int kMaxProcessCount = 40;
    CauseFinding& finding = finding_.emplace(FlakeCause::kNondeterministic, baseline_);
    if (GetRepeatCount(baseline_) > 1) {
      finding.repeat_count =
          std::min({GetReproductionAttemptCount(session_.CountAttempts(baseline_).rate()),
                    5 * repeat_count_, kMaxRepeatCount});
    }
    if (finding.repeat_count == 1) finding.processes = CountProcesses(baseline_);
    for (int i = 0; i < kMaxProcessCount && finding.processes.failures < kMinFailedProcessCount;
         ++i) {
      const FailureCounts counts = TRY(session_.Run(baseline_, finding.repeat_count))->counts;
      if (counts.attempts > 0) finding.processes.Add({1, counts.failures > 0 ? 1 : 0});
    }
    return {};
  }

  // Selects the condition that reproduces the failure most reliably, if there is one.
  CauseFinding SummarizeWithoutCause() const {
    // A longer list of tests would not make a usable command.
    constexpr size_t kMaxCompanionCount = 50;
    CauseFinding finding{.condition = baseline_};
    std::pair<bool, double> best_rank;
    for (const ConditionTrials& entry : session_.history()) {
      const double rate = GetMinFailureRate(session_.CountAttempts(entry.condition));
      const std::pair rank(entry.condition.companions.size() <= kMaxCompanionCount, rate);
      if (rate == 0 || rank <= best_rank) continue;
      best_rank = rank;
      finding = {FlakeCause::kInconclusive, entry.condition};
    }
    return finding;
  }

  ExperimentSession& session_;
  const RunCondition baseline_;
  RunCondition suite_;
  int64_t repeat_count_ = 1;
  int64_t confirmation_count_ = 0;
  int64_t busy_cpu_count_ = 0;
  bool has_compared_contention_ = false;  // While the baseline was known to be intermittent.
  // The probes that differ from the baseline, although no cause was confirmed for them.
  std::vector<RunCondition> suspects_;
  std::optional<CauseFinding> finding_;
};

}  // namespace

Result<Diagnosis> DiagnoseTest(ExperimentSession& session) { return Diagnostician(session).Run(); }

}  // namespace testscope::runners
