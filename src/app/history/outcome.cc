#include "app/history/outcome.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "store/tables/jobs.h"

namespace testscope::app {
namespace {

constexpr size_t kMaxSlowestResults = 5;

Result<Failure> ReadLastFailure(const ProjectView& view, const std::vector<store::StoredJob>& jobs,
                                FingerprintId fingerprint) {
  const auto is_requested = [&](FingerprintId id) { return id == fingerprint; };
  Failure last_failure;
  for (const store::StoredJob& job : jobs) {
    for (Execution& attempt :
         TRY(store::ReadExecutions(view.db(), job, view.catalog(), is_requested))) {
      if (attempt.verdict == Verdict::kFailed && attempt.failure)
        last_failure = std::move(*attempt.failure);
    }
  }
  return last_failure;
}

using SeenErrors = std::set<std::tuple<std::string, std::string, std::string>>;

Status AddToOutcome(const ProjectView& view, const Run& run, SeenErrors& seen_errors,
                    report::ResultsSummary& outcome) {
  const auto jobs = TRY(store::ReadRunJobs(view.db(), view.project().id, run.id));
  for (const store::StoredJob& job : jobs) {
    for (const Failure& error : job.header.job.errors) {
      if (seen_errors.emplace(error.type, error.message, error.stack).second)
        outcome.errors.push_back(error);
    }
  }
  outcome.crashed = outcome.crashed || run.crashed;
  outcome.duration += run.ci_time;
  Results results;
  TRY(view.ReadResults(run, results));
  for (size_t i = 0; i < results.size(); ++i) {
    const auto make_notable_result = [&] {
      return report::ListedResult{
          analysis::MakeTestRef(view.catalog(), view.catalog().test_of(results.fingerprint[i])),
          run.environment, Millis(results.duration_ms[i])};
    };
    outcome.counts.Add(results.verdict[i]);
    auto& slowest = outcome.slowest;
    const Millis duration(results.duration_ms[i]);
    if (duration > (slowest.size() < kMaxSlowestResults ? Millis(0) : slowest.back().duration)) {
      slowest.insert(std::ranges::upper_bound(slowest, duration, std::greater(),
                                              &report::ListedResult::duration),
                     make_notable_result());
      slowest.resize(std::min(slowest.size(), kMaxSlowestResults));
    }
    if (results.verdict[i] < Verdict::kFlaky) continue;
    const bool failed = results.verdict[i] == Verdict::kFailed;
    report::ListedResult& result =
        (failed ? outcome.failed : outcome.flaky).emplace_back(make_notable_result());
    result.headline = results.FindFailureDetails(i)->message;
    if (failed && outcome.failed.size() <= report::kMaxDetailedFailures) {
      result.failure = TRY(ReadLastFailure(view, jobs, results.fingerprint[i]));
    }
  }
  return {};
}

}  // namespace

Result<report::ResultsSummary> ReadOutcome(const ProjectView& view) {
  report::ResultsSummary outcome;
  SeenErrors seen_errors;
  for (const Run* run : view.runs()) TRY(AddToOutcome(view, *run, seen_errors, outcome));
  return outcome;
}

analysis::Query MakeFullHistoryQuery(const ProjectView& view, Instant now) {
  if (view.runs().empty()) return analysis::MakeLast30DaysQuery(now);
  const Instant until = view.runs().back()->start;
  const Instant from =
      std::min(view.runs().front()->start - Millis(1), until - std::chrono::days(1));
  return {.from = std::max(from, until - analysis::kMaxPeriodLength),
          .until = until,
          .include_local_runs = true};
}

}  // namespace testscope::app
