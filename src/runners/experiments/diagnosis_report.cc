#include "runners/experiments/diagnosis_report.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/format.h"
#include "base/text.h"

namespace testscope::runners {
namespace {

std::vector<Experiment> ListExperiments(const ExperimentSession& session) {
  std::vector<Experiment> experiments;
  for (const ConditionTrials& entry : session.history()) {
    const FailureCounts counts = session.CountAttempts(entry.condition);
    std::string condition = DescribeCondition(entry.condition, session.capabilities());
    const auto same = std::ranges::find(experiments, condition, &Experiment::condition);
    Experiment& experiment =
        same != experiments.end() ? *same : experiments.emplace_back(std::move(condition));
    experiment.attempts += counts.attempts;
    experiment.failures += counts.failures;
  }
  return experiments;
}

const std::vector<RunnerTest>& GetRelatedTests(const CauseFinding& finding) {
  return (finding.cause == FlakeCause::kMissingSetup ? finding.control : finding.condition)
      .companions;
}

std::string DescribeRelatedTests(const CauseFinding& finding) {
  std::vector<std::string> names;
  for (const RunnerTest& test : GetRelatedTests(finding)) names.push_back(test.display_name);
  return names.empty() ? "other tests" : JoinText(names, " and ");
}

std::string ExplainFlakeCause(const CauseFinding& finding, double ruled_out_rate) {
  switch (finding.cause) {
    case FlakeCause::kDeterministic:
      return "The test fails every time, so it is broken and not flaky.";
    case FlakeCause::kOrderDependent:
      return Format("The test fails after {}. Reset the state that they share.",
                    DescribeRelatedTests(finding));
    case FlakeCause::kMissingSetup:
      return Format("The test fails alone and passes after {}. Give it its own setup.",
                    DescribeRelatedTests(finding));
    case FlakeCause::kTiming:
      return "The test fails more often when the CPU is busy. Look for a sleep, a short timeout "
             "or a race.";
    case FlakeCause::kParallelism:
      return Format(
          "The test fails with parallel workers{}. Look for a shared file, port or "
          "variable.",
          finding.condition.is_alone() ? "" : ", beside " + DescribeRelatedTests(finding));
    case FlakeCause::kHashOrder:
      return "The outcome follows the hash seed. Look for code that relies on the order of a set.";
    case FlakeCause::kTimeZone:
      return "The outcome follows the time zone. Look for code that uses the local time.";
    case FlakeCause::kLocale:
      return "The outcome follows the locale. Look for code that formats, parses or sorts text.";
    case FlakeCause::kNondeterministic:
      return "The test fails at random, and no condition changed its rate. Look for random "
             "values, the clock, or the order of a map.";
    case FlakeCause::kNotReproduced:
      return Format(
          "The test never failed, which rules out a failure rate of {} or more on this "
          "machine.",
          FormatFailureRate(ruled_out_rate));
    case FlakeCause::kInconclusive:
      break;
  }
  if (finding.was_cpu_busy) {
    return "The test failed, but other programs kept the CPU busy, so it may pass on an idle "
           "machine. Diagnose it there.";
  }
  return "The test failed, but the experiments did not establish why. Increase --budget.";
}

std::string DescribeConditionCounts(const ExperimentSession& session,
                                    const RunCondition& condition) {
  const FailureCounts counts = session.CountAttempts(condition);
  return Format("{} of {} ({})", counts.failures, FormatCount(counts.attempts, "attempt"),
                DescribeCondition(condition, session.capabilities()));
}

std::string SummarizeFinding(const ExperimentSession& session, const CauseFinding& finding,
                             double ruled_out_rate) {
  std::string summary = ExplainFlakeCause(finding, ruled_out_rate);
  if (finding.cause != FlakeCause::kNotReproduced) {
    summary += Format(
        " It failed {}{}.", DescribeConditionCounts(session, finding.condition),
        finding.p_value ? ", against " + DescribeConditionCounts(session, finding.control) : "");
  } else if (session.has_dependent_repeats()) {
    summary += " It does fail when it is repeated within one process, so it may leak state.";
  }
  if (finding.was_suite_too_slow && !finding.p_value)
    summary += " The whole suite did not fit the budget, so some tests were not tried before it.";
  return summary;
}

int64_t CountReproductionAttempts(const ExperimentSession& session, const CauseFinding& finding) {
  const FailureCounts counts = session.CountAttempts(finding.condition);
  const bool depends_on_chance = finding.cause == FlakeCause::kTiming ||
                                 finding.cause == FlakeCause::kParallelism ||
                                 finding.cause == FlakeCause::kInconclusive;
  if (counts.always_failed() && !depends_on_chance) return 1;
  // The effect of a load differs between machines.
  constexpr double kMaxTimingRate = 0.5;
  const double rate = GetMinFailureRate(counts);
  return GetReproductionAttemptCount(
      finding.cause == FlakeCause::kTiming ? std::min(rate, kMaxTimingRate) : rate);
}

}  // namespace

Diagnosis DescribeFinding(const ExperimentSession& session, const CauseFinding& finding) {
  Diagnosis diagnosis{.test = session.GetTestName(),
                      .cause = finding.cause,
                      .experiments = ListExperiments(session),
                      .invocations = session.invocation_count(),
                      .p_value = finding.p_value};
  if (finding.cause == FlakeCause::kNotReproduced) {
    int64_t attempt_count = 0;
    for (const Experiment& experiment : diagnosis.experiments) attempt_count += experiment.attempts;
    diagnosis.ruled_out_rate = GetRefutedRate(attempt_count);
  }
  diagnosis.summary = SummarizeFinding(session, finding, diagnosis.ruled_out_rate.value_or(1));
  if (finding.cause == FlakeCause::kNotReproduced) return diagnosis;

  const bool can_repeat = finding.condition.is_alone() && finding.max_repeat_count > 1;
  diagnosis.command = FormatReproductionCommand(
      session.executor(), session.test(), finding.condition,
      CountReproductionAttempts(session, finding), can_repeat ? kMaxRepeatCount : 1);
  for (const Trial& trial : session.GetTrials(finding.condition)) {
    if (trial.failure && !GetFailureHeadline(*trial.failure).empty())
      diagnosis.message = ToCleanText(std::string(GetFailureHeadline(*trial.failure)));
  }
  if (finding.cause == FlakeCause::kInconclusive) return diagnosis;

  if (!GetRelatedTests(finding).empty())
    diagnosis.related_test = GetRelatedTests(finding).back().display_name;
  diagnosis.condition = ToTestCondition(finding.condition);
  diagnosis.repeat_count = finding.repeat_count;
  // This rate of attempts gives the measured rate of processes. Refuting it therefore takes the
  // right number of processes, even if the attempts within one are not independent.
  diagnosis.min_failure_rate = -std::expm1(std::log1p(-GetMinFailureRate(finding.processes)) /
                                           static_cast<double>(finding.repeat_count));
  return diagnosis;
}

}  // namespace testscope::runners
