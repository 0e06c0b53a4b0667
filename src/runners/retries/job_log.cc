#include "runners/retries/job_log.h"

#include <algorithm>
#include <utility>

namespace testscope::runners {
namespace {

// Returns the failed executions of `run` that belong to none of its tests.
std::set<ExecutionIndex> FindUnattributedFailures(const RunOutcome& run) {
  std::set<ExecutionIndex> failures;
  for (size_t report = 0; report < run.reports.size(); ++report) {
    const std::vector<Execution>& executions = run.reports[report].job.executions;
    for (size_t index = 0; index < executions.size(); ++index) {
      if (executions[index].verdict == Verdict::kFailed) failures.insert({report, index});
    }
  }
  for (const TestOutcome& test : run.tests) {
    for (const ExecutionIndex index : test.executions) failures.erase(index);
  }
  return failures;
}

}  // namespace

std::vector<Execution> CopyExecutions(const RunOutcome& run, const TestOutcome& test) {
  std::vector<Execution> executions;
  for (const ExecutionIndex index : test.executions) {
    const Execution& execution = run.reports[index.report].job.executions[index.execution];
    if (execution.verdict != Verdict::kSkipped) executions.push_back(execution);
  }
  // A passing repetition must not make up for a failed one.
  if (test.verdict == Verdict::kFailed)
    std::ranges::stable_sort(executions, {}, &Execution::verdict);
  return executions;
}

bool HasFailureOutsideTests(const RunOutcome& run) {
  return run.has_build_error || !run.read_error.empty() || !run.GetErrors().empty() ||
         !FindUnattributedFailures(run).empty() ||
         (run.exit_code != 0 &&
          !std::ranges::contains(run.tests, Verdict::kFailed, &TestOutcome::verdict));
}

JobLog::JobLog(RunOutcome first_run)
    : has_unattributed_failure_(!FindUnattributedFailures(first_run).empty()) {
  reports_ = std::move(first_run.reports);
  tests_ = std::move(first_run.tests);
  for (size_t index = 0; index < tests_.size(); ++index) test_indexes_[tests_[index].test] = index;
  for (TestOutcome& test : first_run.placeholders)
    placeholders_[test.test] = std::move(test.executions);
}

size_t JobLog::AddUnexecutedTests(RunOutcome run) {
  const size_t report_offset = reports_.size();
  std::set<ExecutionIndex> kept_executions = FindUnattributedFailures(run);
  has_unattributed_failure_ |= !kept_executions.empty();
  size_t added_count = 0;
  for (TestOutcome& test : run.tests) {
    const auto [entry, is_new] = test_indexes_.try_emplace(test.test, tests_.size());
    if (!is_new) {
      // Some runners report the tests after a failure as skipped.
      TestOutcome& known_test = tests_[entry->second];
      if (known_test.verdict != Verdict::kSkipped || test.verdict == Verdict::kSkipped) continue;
      removed_executions_.insert_range(std::exchange(known_test.executions, {}));
      entry->second = tests_.size();
    }
    if (const auto placeholder = placeholders_.extract(test.test))
      removed_executions_.insert_range(placeholder.mapped());
    kept_executions.insert_range(test.executions);
    for (ExecutionIndex& index : test.executions) index.report += report_offset;
    tests_.push_back(std::move(test));
    ++added_count;
  }
  for (size_t report = 0; report < run.reports.size(); ++report) {
    for (size_t index = 0; index < run.reports[report].job.executions.size(); ++index) {
      if (!kept_executions.contains({report, index}))
        removed_executions_.insert({report_offset + report, index});
    }
    reports_.push_back(std::move(run.reports[report]));
  }
  return added_count;
}

void JobLog::AppendAttempts(size_t index, std::vector<Execution> attempts) {
  if (attempts.empty()) return;
  tests_[index].verdict = IsPass(attempts.back().verdict) ? Verdict::kFlaky : Verdict::kFailed;
  for (Execution& attempt : attempts) added_attempts_[index].later.push_back(std::move(attempt));
}

void JobLog::PrependFailure(size_t index, Execution attempt) {
  tests_[index].verdict = Verdict::kFlaky;
  added_attempts_[index].earlier.push_back(std::move(attempt));
}

void JobLog::KeepAttachments(const RunOutcome& run) {
  const auto has_artifacts = [](const Execution& item) { return !item.artifacts.empty(); };
  for (const formats::ReportFile& report : run.reports) {
    if (std::ranges::none_of(report.job.executions, has_artifacts)) continue;
    // Attachments may be read from the directory of a report's `file_name`.
    reports_.push_back({.format = report.format,
                        .embedded_files = report.embedded_files,
                        .file_name = report.file_name});
  }
}

void JobLog::AddError(std::string message) {
  if (reports_.empty()) reports_.emplace_back();
  reports_.front().job.errors.push_back({.message = std::move(message)});
}

bool JobLog::HasErrors() const {
  return has_unattributed_failure_ ||
         std::ranges::any_of(reports_, [](const formats::ReportFile& report) {
           return !report.job.errors.empty();
         });
}

bool JobLog::HasFailedTests() const {
  return std::ranges::contains(tests_, Verdict::kFailed, &TestOutcome::verdict);
}

std::vector<Execution> JobLog::BuildAttempts(size_t index, const AddedAttempts& added) const {
  std::vector<Execution> attempts = added.earlier;
  for (const auto [report, execution] : tests_[index].executions)
    attempts.push_back(reports_[report].job.executions[execution]);
  const Execution original = attempts.back();
  attempts.append_range(added.later);
  for (uint32_t i = 0; i < attempts.size(); ++i) {
    attempts[i].name = original.name;
    attempts[i].environment = original.environment;
    attempts[i].attempt = i + 1;
  }
  return attempts;
}

std::vector<formats::ReportFile> JobLog::BuildReports(bool tags_tests) const {
  std::map<ExecutionIndex, size_t> owners;
  for (size_t index = 0; index < tests_.size(); ++index) {
    if (!tags_tests && !added_attempts_.contains(index)) continue;
    for (const ExecutionIndex execution : tests_[index].executions) owners[execution] = index;
  }
  std::vector<formats::ReportFile> reports = reports_;
  for (size_t report_index = 0; report_index < reports.size(); ++report_index) {
    formats::ReportFile& report = reports[report_index];
    std::vector<Execution> originals = std::exchange(report.job.executions, {});
    bool is_edited = false;
    for (size_t i = 0; i < originals.size(); ++i) {
      const ExecutionIndex position{report_index, i};
      const size_t first_index = report.job.executions.size();
      const auto owner = owners.find(position);
      const auto added =
          owner == owners.end() ? added_attempts_.end() : added_attempts_.find(owner->second);
      if (added != added_attempts_.end()) {
        // The attempts take the position of the first, which keeps duplicates in their order.
        if (position == tests_[added->first].executions.front())
          report.job.executions.append_range(BuildAttempts(added->first, added->second));
        is_edited = true;
      } else if (removed_executions_.contains(position)) {
        is_edited = true;
      } else {
        report.job.executions.push_back(std::move(originals[i]));
      }
      if (!tags_tests) continue;
      for (Execution& execution : std::span(report.job.executions).subspan(first_index))
        execution.span_id = owner == owners.end() ? 0 : owner->second + 1;
    }
    if (!is_edited) continue;
    // These two hold indexes of executions.
    report.alternative_titles.clear();
    report.strict_failure_indexes.clear();
  }
  return reports;
}

}  // namespace testscope::runners
