#include "report/messages/gate_findings.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "analysis/gate/environments.h"
#include "base/format.h"
#include "base/text.h"

namespace testscope::report {
namespace {

using analysis::FailureFinding;
using analysis::ProblemFinding;

struct FindingText {
  std::string evidence;
  std::string action;
};

constexpr const char* kFixAction = "Fix the code or the test.";
constexpr const char* kFixOrRerunAction =
    "Fix the code or the test. If this is a flake, a rerun of the job that passes proves it.";

std::string DescribeFlakeRate(const analysis::FlakeStatistics& counts) {
  return Format("{} of {}", counts.past_failure_count,
                FormatCount(counts.past_run_count, "other run"));
}

FindingText DescribeNewFailure(const FailureFinding& finding) {
  const analysis::FlakeStatistics& counts = finding.counts;
  switch (finding.reason.value_or(GateReason::kNotOnBase)) {
    case GateReason::kPassesOnBase:
      return {"it passes on the base branch", kFixOrRerunAction};
    case GateReason::kStillFailing:
      return {"it already failed on this branch, which is the base branch",
              "Fix the code or the test, or quarantine the test."};
    case GateReason::kLocalRun:
      return {"only a quarantine excuses a failure in a local run", kFixAction};
    case GateReason::kNoErrorDetails:
      return {"it has failed elsewhere, but this failure has no message or stack to compare",
              "Rerun the job, and make the test report include the error."};
    case GateReason::kDiffersFromBase:
      return {"it also fails on the base branch, but in a different way or stage", kFixAction};
    case GateReason::kDiffersFromFlake:
      return {"it is flaky, but it has not flaked in this way", kFixOrRerunAction};
    case GateReason::kFlakedInOneChange:
      return {"it flaked in this way only in one other, unmerged change", kFixOrRerunAction};
    case GateReason::kFlakeResolved:
      if (counts.has_verified_fix) {
        return {"its flake is resolved: a verified fix has reached the default branch",
                "Merge the default branch if this change lacks that fix. Otherwise fix the test."};
      }
      return {Format("its flake is resolved: it passed {} in a row after {}",
                     FormatCount(counts.recent_clean_count, "run"),
                     FormatCount(counts.past_failure_count, "failure")),
              kFixOrRerunAction};
    case GateReason::kTooManyFailures:
      return {Format("it failed {} of {} in this change but only {}, which chance does not explain",
                     counts.failed_trial_count, FormatCount(counts.trial_count, "trial"),
                     DescribeFlakeRate(counts)),
              "Check whether this change makes the flake more likely."};
    case GateReason::kTooManyFlakes:
      return {"it is flaky, but more flaky tests failed in this run than chance explains",
              "Look for a common cause in this change, or rerun the job."};
    case GateReason::kRenamed:
      return {"this change seems to rename a quarantined test, which has not failed in this way",
              "Fix the code or the test."};
    case GateReason::kIndistinguishableJobs:
      return {
          "a rerun passed, but several jobs run this test with the same environment, stage and "
          "shard, so it may have been the rerun of another job",
          "Rerun all jobs, and give each job of the matrix its own --env."};
    case GateReason::kNotOnBase:
    case GateReason::kFixedOnBase:
    case GateReason::kNewFailureMode:
      break;
  }
  return {"there is no result of it on the base branch", kFixAction};
}

FindingText DescribeFailureKind(const FailureFinding& finding) {
  switch (finding.kind) {
    case GateFailureKind::kNew:
      return DescribeNewFailure(finding);
    case GateFailureKind::kNewFlaky:
      return {"this change adds the test, and it passed only on a retry or rerun",
              "Make the test deterministic before it is merged."};
    case GateFailureKind::kSuspectedFlake:
      return {
          "it failed in this way in other changes and passed on their next push, but never "
          "on the same commit; a snapshot or lint test looks the same",
          "Rerun the job. A pass on the same commit would prove that it is a flake."};
    case GateFailureKind::kIncident:
      return {"the same error hit healthy tests in other changes within an hour",
              "Rerun the job when the incident is over."};
    case GateFailureKind::kBrokenOnBase:
      if (finding.reason == GateReason::kFixedOnBase) {
        return {"it failed in this way on the base branch, and was fixed since",
                "Update this change from the base branch."};
      }
      return {"it fails in this way on the base branch", "Fix it on the base branch."};
    case GateFailureKind::kKnownFlake:
      return {"it is flaky, and failed in this way in " + DescribeFlakeRate(finding.counts),
              "This change needs no action. Fix the flake separately."};
    case GateFailureKind::kQuarantined:
      return {std::string(finding.quarantine_reason),
              finding.reason == GateReason::kNewFailureMode
                  ? "It fails in a new way. Check whether this change causes that."
                  : "This change needs no action."};
    case GateFailureKind::kPassedOnRerun:
      return {"a later attempt of its job passed",
              "Check whether this change makes the test flaky."};
  }
  std::unreachable();
}

FindingText DescribeCutShortJob(const ProblemFinding& problem) {
  if (problem.cause == ProblemFinding::Cause::kFailFastOption) {
    return {"the command has a fail-fast option, so other tests may not have run",
            "Remove the fail-fast option in CI, and rerun the job."};
  }
  if (problem.cause == ProblemFinding::Cause::kUnexecutedTests) {
    return {"the runner stopped before it had run all tests",
            "Use `testscope run --retries auto`, which runs the others, or turn off fail-fast in "
            "CI. Then rerun the job."};
  }
  if (problem.cause == ProblemFinding::Cause::kEmptyShard) {
    return {
        Format("a shard ran no test, and the commit has no result for {} of its stage",
               FormatCount(std::ssize(problem.missing_tests), "usual test")),
        "Check how the shard selects its tests, and rerun it. If this change removes those tests, "
        "use so few shards that none is empty."};
  }
  if (problem.cause == ProblemFinding::Cause::kPanic) {
    return {"a panic ended its package, so other tests may not have run",
            "Rerun the whole job. If the test always panics, fix or skip it."};
  }
  if (problem.cause == ProblemFinding::Cause::kCommandChain) {
    return {"the command has &&, so its later parts may not have run",
            "Run each part as a separate CI step, and rerun the job."};
  }
  if (problem.cause == ProblemFinding::Cause::kExitCode) {
    return {Format("exit code {} indicates an error other than test failures (expected 1)",
                   problem.exit_code.value_or(0)),
            "Look for the error in the job's log. A wrapper script must exit 1 for failed tests."};
  }
  return {Format("a job that did not pass has no result for {} that it usually runs",
                 FormatCount(std::ssize(problem.missing_tests), "test")),
          "Turn off fail-fast in CI, update the branch from its base, and rerun the whole job. If "
          "this change removes or skips these tests, only a job without failures confirms that, so "
          "fix or skip a test that always fails. Give --partial only if the job selects tests."};
}

FindingText DescribeProblemKind(const ProblemFinding& problem) {
  switch (problem.kind) {
    case GateProblemKind::kNoResults:
      return {"no test results were recorded for this commit",
              "Check that the test jobs ran, and that they uploaded results for this commit."};
    case GateProblemKind::kCrash:
      return {!problem.error.empty() ? Format("an error outside any test: {}", problem.error)
              : problem.exit_code
                  ? Format("exit code {}, which no failing test explains", *problem.exit_code)
                  : "a job crashed",
              "Look for the error in the job's log, and rerun the job."};
    case GateProblemKind::kMissingShard:
      return {Format("no results from shard {} of {}{}{}", JoinText(problem.missing_shards, ", "),
                     problem.shard_total, problem.stage.empty() ? "" : " in ", problem.stage),
              "Rerun the missing shards, and run the gate after all of them."};
    case GateProblemKind::kUnfinished:
      if (problem.cause == ProblemFinding::Cause::kCancelled)
        return {"the run was cancelled", "Rerun the cancelled jobs."};
      return {"a job has not ended", "Run the gate after all test jobs, or rerun that job."};
    case GateProblemKind::kCutShort:
      return DescribeCutShortJob(problem);
    case GateProblemKind::kMissingEnvironment:
      if (problem.cause == ProblemFinding::Cause::kMissingStage) {
        return {
            Format("nearly all recent changes ran {}, but it sent no results",
                   analysis::FormatOptionalStage(problem.stage)),
            "Rerun its job. If the stage was removed on purpose, give --optional-env stage=NAME."};
      }
      return {"nearly all recent changes ran this environment, but no test has run in it",
              "Rerun its job. If the environment was removed on purpose, give --optional-env."};
  }
  std::unreachable();
}

FindingText DescribeWarningKind(const analysis::WarningFinding& warning) {
  if (warning.kind == GateWarningKind::kPassedOnRetry) {
    return {"it passed only on a retry, and is not known to flake in this way",
            "Check whether this change makes the test flaky."};
  }
  const char* verb = warning.kind == GateWarningKind::kDeleted ? "deletes" : "skips";
  if (warning.earlier_failure == nullptr)
    return {Format("this change {} it", verb), "Check that this is intended."};
  return {Format("it failed on an earlier commit, and this change now {} it", verb),
          "Check that this does not hide a bug."};
}

// Returns the path of the failing line. A stack has an absolute path or only a file name, so the
// test's own path, which is relative to the repository, is preferred if it names the same file.
std::string ResolveFailingFile(const std::string& stack_file, const std::string& test_file) {
  const auto get_file_name = [](std::string_view path) {
    return path.substr(path.find_last_of("/\\") + 1);
  };
  const bool is_test_file =
      stack_file.empty() || get_file_name(stack_file) == get_file_name(test_file);
  return is_test_file ? test_file : stack_file;
}

class FindingWriter {
 public:
  FindingWriter(const Catalog& catalog, const RunUrlFactory& make_url)
      : catalog_(catalog), make_url_(make_url) {}

  GateFailure Describe(const FailureFinding& finding) const {
    auto [evidence, action] = DescribeFailureKind(finding);
    if ((finding.reason == GateReason::kDiffersFromFlake ||
         finding.reason == GateReason::kDiffersFromBase) &&
        std::ranges::contains(finding.evidence, finding.message, &analysis::RunEvidence::message)) {
      evidence += "; the first lines are equal, so compare the stacks and any further errors";
    }
    const analysis::SourceLocation& location = finding.mode->test_location;
    GateFailure failure{.test = analysis::MakeTestRef(catalog_, finding.test),
                        .run = DescribeRun(*finding.run, finding.message),
                        .kind = finding.kind,
                        .reason = finding.reason,
                        .failure_mode = finding.mode->id,
                        .line = location.line,
                        .evidence = std::move(evidence),
                        .action = std::move(action)};
    failure.file = ResolveFailingFile(location.file, failure.test.file_path());
    for (const auto& [run, message] : finding.evidence) {
      failure.related_runs.push_back(DescribeRun(*run, message));
    }
    return failure;
  }

  GateProblem Describe(const ProblemFinding& finding) const {
    auto [detail, action] = DescribeProblemKind(finding);
    const auto& [cycle, environment] = finding.lane;
    GateProblem problem{
        .kind = finding.kind,
        .lane = Format("{}{}{}", cycle, environment.empty() ? "" : ", ", environment),
        .detail = std::move(detail),
        .action = std::move(action)};
    if (finding.run != nullptr) problem.run = DescribeRun(*finding.run);
    if (finding.reference_run != nullptr)
      problem.related_runs = {DescribeRun(*finding.reference_run)};
    for (const TestId test : finding.missing_tests) {
      problem.tests.push_back(analysis::MakeTestRef(catalog_, test));
    }
    std::ranges::sort(problem.tests, std::less());
    return problem;
  }

  GateWarning Describe(const analysis::WarningFinding& finding) const {
    auto [evidence, action] = DescribeWarningKind(finding);
    GateWarning warning{.test = analysis::MakeTestRef(catalog_, finding.test),
                        .run = DescribeRun(*finding.run, finding.message),
                        .kind = finding.kind,
                        .evidence = std::move(evidence),
                        .action = std::move(action)};
    if (finding.earlier_failure != nullptr)
      warning.related_runs = {DescribeRun(*finding.earlier_failure)};
    return warning;
  }

 private:
  GateRun DescribeRun(const Run& run, std::string_view message = {}) const {
    GateRun described = DescribeGateRun(run, make_url_);
    described.message = message;
    return described;
  }

  const Catalog& catalog_;
  const RunUrlFactory& make_url_;
};

}  // namespace

GateRun DescribeGateRun(const Run& run, const RunUrlFactory& make_url) {
  const Source& source = run.source;
  std::string url = make_url(run.id);
  // The CI URL comes from an upload, so it must not be able to end a Markdown link.
  const auto is_url_character = [](char c) {
    return c > ' ' && c < '\x7f' && !std::string_view("<>\\`").contains(c);
  };
  if (url.empty() && (source.url.starts_with("https://") || source.url.starts_with("http://")) &&
      std::ranges::all_of(source.url, is_url_character)) {
    url = source.url;
  }
  return {run.id,          run.start,     source.branch, source.commit, source.pull_request,
          run.environment, std::move(url)};
}

void DescribeGateDecision(const analysis::GateDecision& decision, const Catalog& catalog,
                          const RunUrlFactory& make_url, Gate& gate) {
  const FindingWriter writer(catalog, make_url);
  gate.test_count = decision.test_count;
  for (const auto& failure : decision.failures) gate.failures.push_back(writer.Describe(failure));
  for (const auto& problem : decision.problems) gate.problems.push_back(writer.Describe(problem));
  for (const auto& warning : decision.warnings) gate.warnings.push_back(writer.Describe(warning));
  std::ranges::stable_sort(gate.failures, [](const GateFailure& a, const GateFailure& b) {
    return a.kind != b.kind ? a.kind < b.kind : a.test < b.test;
  });
  // Among deleted and skipped tests, those that failed earlier come first.
  std::ranges::stable_sort(gate.warnings, [](const GateWarning& a, const GateWarning& b) {
    const auto get_rank = [](const GateWarning& warning) {
      return std::tuple(warning.kind != GateWarningKind::kPassedOnRetry,
                        warning.related_runs.empty(), warning.kind);
    };
    return get_rank(a) != get_rank(b) ? get_rank(a) < get_rank(b) : a.test < b.test;
  });
}

}  // namespace testscope::report
