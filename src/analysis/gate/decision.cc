#include "analysis/gate/decision.h"

#include <algorithm>

#include "analysis/gate/environments.h"
#include "analysis/gate/failure_rules.h"
#include "analysis/gate/job_problems.h"
#include "analysis/gate/missing_tests.h"

namespace testscope::analysis {
namespace {

int64_t CountExecutedTests(const CiRun& ci_run) {
  TestSet executed;
  for (const JobResults* job : ci_run.jobs()) {
    if (job->is_judged) executed |= job->passed | job->failed;
  }
  return std::ssize(executed);
}

void RequireResults(const GateInput& input, GateDecision& decision) {
  if (input.required_cycles.empty() && decision.test_count == 0)
    decision.problems.push_back({GateProblemKind::kNoResults});
  for (const std::string& cycle : input.required_cycles) {
    const auto has_results = [&](const JobResults& job) {
      return job.run->cycle == cycle && job.run->counts.executed() > 0;
    };
    if (std::ranges::none_of(input.jobs, has_results))
      decision.problems.push_back({GateProblemKind::kNoResults, {cycle, ""}});
  }
}

}  // namespace

GateDecision DecideGate(const GateInput& input) {
  const std::vector<CiRun> ci_runs = GroupIntoCiRuns(input.jobs);
  GateDecision decision;
  for (const CiRun& ci_run : ci_runs) decision.test_count += CountExecutedTests(ci_run);
  decision.problems =
      input.is_single_job ? FindSingleJobProblems(ci_runs) : FindJobProblems(ci_runs);
  RequireResults(input, decision);
  ClassifyFailures(input, ci_runs, decision);
  FindCutShortJobs(input, ci_runs, decision);
  if (!input.is_single_job) {
    decision.problems.append_range(FindMissingEnvironments(input));
    if (decision.test_count > 0) FindDeletedAndSkippedTests(input, decision);
  }
  return decision;
}

}  // namespace testscope::analysis
