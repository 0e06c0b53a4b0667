#include "app/history/test_investigation.h"

#include <algorithm>
#include <ranges>

#include "analysis/core/run_rules.h"
#include "analysis/flakiness/flake_rate.h"
#include "analysis/flakiness/test_health.h"
#include "analysis/patterns/failure_factors.h"
#include "analysis/search/result_series.h"
#include "app/core/page_url.h"
#include "app/diagnosis/diagnoses.h"
#include "app/history/commit_history.h"
#include "app/history/run_details.h"
#include "base/text.h"
#include "report/document/rounding.h"
#include "report/messages/test_analysis.h"
#include "store/tables/jobs.h"
#include "store/tables/trackers.h"

namespace testscope::app {
namespace {

// Returns `text`, or its start and end if it is longer than `max_bytes`. The innermost frame is
// first in some stacks and last in others.
std::string ShortenInMiddle(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  const size_t tail_offset = Truncate(text, text.size() - max_bytes / 2).size();
  const std::string_view head = Truncate(text, max_bytes / 2);
  return Format("{}\n[{} omitted]\n{}", head,
                FormatCount(static_cast<int64_t>(tail_offset - head.size()), "byte"),
                text.substr(tail_offset));
}

std::vector<FingerprintId> ListTestFingerprints(const Catalog& catalog, TestId test) {
  std::vector<FingerprintId> fingerprints = {FingerprintId{ToUnderlying(test)}};
  for (const Link& link : catalog.links()) {
    if (catalog.test_of(link.next) == test) fingerprints.push_back(link.next);
  }
  return fingerprints;
}

// Sets the texts of `example` from the attempt in its run that has its failure mode. Returns the
// job of that attempt.
Result<JobId> LoadExampleTexts(const ProjectView& view, TestId test, FailureModeExample& example) {
  constexpr size_t kMaxMessageBytes = 1000;
  constexpr size_t kMaxLongTextBytes = 4000;
  const AttemptsByTest attempts = TRY(LoadAttempts(view, *TRY(view.FindRun(example.run_id)),
                                                   ListTestFingerprints(view.catalog(), test)));
  JobId job{};
  for (const auto& [fingerprint, test_attempts] : attempts) {
    for (const AttemptDetail& attempt : test_attempts) {
      const Execution& execution = attempt.execution;
      if (execution.verdict < Verdict::kFlaky) continue;
      const Failure failure = execution.failure ? *execution.failure : Failure();
      example.type = ShortenInMiddle(failure.type, kMaxMessageBytes);
      example.message = ShortenInMiddle(failure.message, kMaxMessageBytes);
      example.stack = ShortenInMiddle(failure.stack, kMaxLongTextBytes);
      example.output = ShortenInMiddle(execution.output, kMaxLongTextBytes);
      job = attempt.job;
      if (analysis::DeriveFailureMode(failure, execution.name).id == example.id) return job;
    }
  }
  return job;
}

// Suggests diagnosing the test with the command of `job`, in which it failed.
Status AddDiagnoseCommand(const ProjectView& view, JobId job, TestAnalysis& result) {
  constexpr size_t kMaxCommandBytes = 1000;
  if (result.diagnosis ||
      (result.status != TestHealth::kFlaky && result.status != TestHealth::kBroken))
    return {};
  const std::string command =
      TRY(store::ReadJobHeader(view.db(), view.project().id, job)).job.command;
  result.diagnose_command =
      Format("testscope diagnose {} -- {}", ToUnderlying(result.test_id),
             command.empty() || command.size() > kMaxCommandBytes ? "TEST_COMMAND" : command);
  return {};
}

// Groups the newest of `failing_runs` by failure mode.
Status AddFailureModes(const ProjectView& view, const analysis::Context& context,
                       const analysis::Entries& failing_runs, TestAnalysis& result) {
  constexpr size_t kMaxGroupedRuns = 100;
  constexpr size_t kMaxListedModes = 5;
  const std::vector<const Run*> runs(
      std::from_range, failing_runs | std::views::reverse | std::views::take(kMaxGroupedRuns) |
                           std::views::transform(&analysis::Entry::run));
  const auto modes_by_run = TRY(context.MakeModeLoader().LoadModesInRuns(runs, result.test_id));
  std::vector<FailureModeExample>& examples = result.failure_modes;
  for (const auto& [run, modes] : std::views::zip(runs, modes_by_run)) {
    std::vector<std::string> counted_ids;
    for (const auto& mode : modes) {
      if (std::ranges::contains(counted_ids, mode->id)) continue;
      counted_ids.push_back(mode->id);
      auto example = std::ranges::find(examples, mode->id, &FailureModeExample::id);
      if (example == examples.end()) {
        example = examples.insert(example,
                                  {.id = mode->id, .last_seen_at = run->start, .run_id = run->id});
        const analysis::SourceLocation& location = mode->test_location;
        if (!location.file.empty())
          example->location = Format("{}:{}", location.file, location.line);
      }
      ++example->runs;
      example->first_seen_at = run->start;
    }
  }

  result.failure_mode_count = std::ssize(examples);
  examples.resize(std::min(examples.size(), kMaxListedModes));
  for (FailureModeExample& example : examples) {
    const JobId job = TRY(LoadExampleTexts(view, result.test_id, example));
    if (&example == examples.data() && job != JobId{}) TRY(AddDiagnoseCommand(view, job, result));
  }
  return {};
}

Status AddRunsAndFailureModes(const ProjectView& view, const analysis::Context& context,
                              TestAnalysis& result) {
  const TestId test = result.test_id;
  analysis::Entries failing_runs, outage_runs;
  for (const analysis::Entry& entry :
       context.timeline.GetEntriesSince(analysis::Period::kPrevious)) {
    if (!entry.results->passed.Contains(test) && !entry.results->failed.Contains(test)) continue;
    ++result.runs;
    if (entry.results->GetFailureMessage(test) == nullptr) continue;
    ++result.runs_with_failure;
    (analysis::IsOutage(*entry.run) ? outage_runs : failing_runs).push_back(&entry);
  }
  return AddFailureModes(view, context, failing_runs.empty() ? outage_runs : failing_runs, result);
}

Result<analysis::JobFacts> LoadJobFacts(const ProjectView& view, TestId test, const Run& run) {
  const Catalog& catalog = view.catalog();
  const auto is_of_test = [&](FingerprintId id) { return catalog.test_of(id) == test; };
  analysis::JobFacts facts;
  for (const store::StoredJob& job :
       TRY(store::ReadRunJobs(view.db(), view.project().id, run.id, is_of_test))) {
    for (const store::Attempt& attempt : job.attempts) {
      if (attempt.verdict == Verdict::kSkipped) continue;
      const Shard shard = job.header.job.details.shard;
      facts.shard = shard.total > 1 ? Format("{}/{}", shard.index, shard.total) : "";
      if (attempt.verdict == Verdict::kPassed) continue;
      // A report that lists a failed attempt without its time gives it a duration of 0.
      if (attempt.verdict == Verdict::kFailed && attempt.duration > Millis(0))
        facts.failed_attempt_duration = attempt.duration;
      return facts;
    }
  }
  return facts;
}

TestedCommit ToTestedCommit(const analysis::SeriesPoint& point) {
  const std::string& commit = point.run->source.commit;
  return {point.run->id, point.run->start, commit.empty() ? std::nullopt : std::optional(commit)};
}

// Adds the ranges in which the test started to fail in the environments that still run it.
// Environments with the same two commits share one entry.
Status AddBreakages(const ProjectView& view, const analysis::Context& context,
                    const analysis::TestHistory& history, TestAnalysis& result) {
  constexpr size_t kMaxBreakageCount = 5;
  const auto get_commits = [](const TestBreakage& breakage) {
    return std::pair(breakage.last_pass.value_or(TestedCommit()).commit,
                     breakage.first_failure.commit);
  };
  for (const analysis::ResultSeries& series :
       analysis::BuildResultSeries(history, context.timeline.trunk, result.test_id)) {
    const Run& last_run = *series.points.back().run;
    if (!series.default_branch || !series.failing_range ||
        context.query().until - last_run.start >= analysis::kLaneRetirementAge) {
      continue;
    }
    const analysis::FailingRange& range = *series.failing_range;
    TestBreakage breakage{.last_pass = range.last_good.transform(ToTestedCommit),
                          .first_failure = ToTestedCommit(range.first_bad)};
    auto stored = std::ranges::find(result.breakages, get_commits(breakage), get_commits);
    if (stored == result.breakages.end()) {
      if (result.breakages.size() == kMaxBreakageCount) continue;
      TRY(AddCommitRange(view, range.first_bad.run->source, breakage));
      breakage.description = report::DescribeCommitRange(breakage);
      stored = result.breakages.insert(stored, std::move(breakage));
    }
    stored->failed_runs += range.failed_runs;
    if (!last_run.environment.empty()) stored->environments.push_back(last_run.environment);
  }
  return {};
}

void AddFlakiness(const analysis::Context& context, TestAnalysis& result) {
  const size_t index = ToUnderlying(result.test_id);
  result.flaky_reasons = analysis::DescribeEvidence(context.classification.evidence[index]);
  if (result.flaky_reasons.empty()) return;
  const analysis::FlakeRate rate =
      analysis::EstimateFlakeRates(context.timeline, TestSet::FromIds({result.test_id}))[index];
  const auto to_percent = [](double value) { return report::RoundToDecimals(100 * value, 3); };
  result.flake_rate = {to_percent(rate.rate), to_percent(rate.low), to_percent(rate.high)};
}

Status AddFindings(const ProjectView& view, Instant until, TestAnalysis& result) {
  const TestFindings findings = TRY(LoadTestFindings(view, {.id = result.test_id}, until));
  if (const auto& record = findings.diagnosis) {
    const Diagnosis& diagnosis = record->result;
    result.diagnosis = {diagnosis.cause,   diagnosis.related_test, diagnosis.summary,
                        diagnosis.command, record->created_at,     record->created_by};
  }
  if (const auto& record = findings.verification) {
    result.verification = {record->result.status, record->result.summary, record->merged_at,
                           record->created_at, record->created_by};
  }
  return {};
}

Status AddIssueUrl(const ProjectView& view, TestAnalysis& result) {
  const auto tracker = TRY(store::FindTracker(view.db(), view.project().id));
  if (!tracker) return {};
  for (const store::TrackerIssue& issue : TRY(store::ListTrackerIssues(view.db(), *tracker))) {
    if (!issue.url.empty() && view.catalog().test_of(issue.fingerprint) == result.test_id)
      result.issue_url = issue.url;
  }
  return {};
}

}  // namespace

Result<TestAnalysis> AnalyzeTest(const ProjectView& view, const analysis::Context& context,
                                 const analysis::TestHistory& history, TestId test) {
  const Fingerprint& fingerprint = view.catalog().test(test);
  const analysis::TestStatus status =
      analysis::FindTestStatuses(history, TestSet::FromIds({test}))[ToUnderlying(test)];
  TestAnalysis result{.test_id = test,
                      .project = view.project().name,
                      .cycle = fingerprint.cycle,
                      .full_name = FormatDisplayName(fingerprint.name),
                      .file_path = fingerprint.name.file_path,
                      .status = analysis::GetTestHealth(context, test, status),
                      .owners = context.codeowners.GetOwners(fingerprint),
                      .from = context.query().previous_from()};
  if (std::string url = MakePageUrl(Format("/tests/{}", ToUnderlying(test)), result.project);
      !url.empty()) {
    result.url = std::move(url);
  }
  if (const Quarantine* quarantine = context.quarantines.FindActive(test, context.query().until))
    result.quarantine = {quarantine->reason, quarantine->expires_at};

  TRY(AddIssueUrl(view, result));
  TRY(AddFindings(view, context.query().until, result));
  AddFlakiness(context, result);
  TRY(AddRunsAndFailureModes(view, context, result));
  if (!status.removed) TRY(AddBreakages(view, context, history, result));
  result.factors = TRY(analysis::FindFailureFactors(
      context, test, [&](const Run& run) { return LoadJobFacts(view, test, run); }));
  for (FailureFactor& factor : result.factors) factor.description = report::DescribeFactor(factor);
  return result;
}

}  // namespace testscope::app
