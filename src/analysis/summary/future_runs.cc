#include "analysis/summary/future_runs.h"

#include <algorithm>
#include <map>
#include <span>
#include <string_view>
#include <tuple>

#include "analysis/core/run_rules.h"
#include "analysis/search/reruns.h"
#include "model/default_branch.h"

namespace testscope::analysis {
namespace {

// Returns whether `other` passed in the lane of `future_run`, and happened after it. The actual
// start of `future_run` is unknown, but precedes its upload.
bool SupersedesFutureRun(const Run& other, const Run& future_run, Instant now) {
  if (other.status != RunStatus::kPassed || other.id < future_run.id ||
      other.start <= (other.start > now ? future_run.start : future_run.updated_at) ||
      other.cycle != future_run.cycle || other.environment != future_run.environment) {
    return false;
  }
  if (other.source.attempt > 1) return IsSameCiRun(other, future_run);
  return CoversFullSuite(other, other.partial) && other.counts.executed() > 0 &&
         HasAllStages(other, future_run);
}

}  // namespace

std::vector<const Run*> FindFutureRunsWithoutPass(const History& history, const Context& context,
                                                  Instant until) {
  const Instant now = context.query().until;
  if (until <= now || history.runs().empty() || history.runs().back()->start <= now) return {};
  Query query = context.query();
  query.until = until;
  std::vector<const Run*> runs = SelectEligibleRuns(history, query);
  std::erase_if(runs, [&](const Run* run) {
    return !query.HasCycle(run->cycle) || !CountsForBranch(*run, context.timeline.trunk);
  });

  // The start times are unreliable, so the run with the highest id is the latest.
  std::map<std::tuple<std::string_view, std::string_view, bool>, const Run*> latest_runs;
  for (const Run* run : runs) {
    if (run->start <= now || run->status == RunStatus::kPassed || IsCancelledWithoutFailure(*run))
      continue;
    const Run*& latest = latest_runs[{run->cycle, run->environment, run->has_outcome()}];
    if (latest == nullptr || latest->id < run->id) latest = run;
  }
  std::vector<const Run*> future_runs;
  for (const auto& [key, run] : latest_runs) {
    const auto supersedes = [&](const Run* other) {
      return SupersedesFutureRun(*other, *run, now);
    };
    if (std::ranges::none_of(runs, supersedes)) future_runs.push_back(run);
  }
  return future_runs;
}

}  // namespace testscope::analysis
