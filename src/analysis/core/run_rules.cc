#include "analysis/core/run_rules.h"

#include <algorithm>
#include <ranges>

#include "analysis/search/reruns.h"
#include "model/default_branch.h"

namespace testscope::analysis {
namespace {

// Bounds the search for the earlier attempts of a rerun.
constexpr size_t kMaxSearchedRuns = 1000;

}  // namespace

std::vector<const Run*> SelectEligibleRuns(const History& history, const Query& query) {
  const auto runs_end = std::ranges::upper_bound(history.runs(), query.until, {}, &Run::start);
  std::vector<const Run*> runs(history.runs().begin(), runs_end);
  const auto is_local = [](const Run* run) { return run->source.local; };
  if (!query.include_local_runs && !std::ranges::all_of(runs, is_local))
    std::erase_if(runs, is_local);
  return runs;
}

std::string ResolveDefaultBranch(const History& history, Instant until) {
  const std::span<const Run* const> runs(
      history.runs().begin(), std::ranges::upper_bound(history.runs(), until, {}, &Run::start));
  if (const auto branch = history.known_default_branch();
      branch && runs.size() == history.runs().size())
    return std::string(*branch);
  return ChooseDefaultBranch(history.default_branch_setting(), runs);
}

bool MatchesReportBranch(const Run& run, std::string_view branch) {
  return branch.empty() || run.source.branch == branch || CountsForBranch(run, branch);
}

LocalStart GetLocalStart(const Run& run, const TimeZone& time_zone) {
  const LocalInstant start = time_zone.ToLocal(run.start);
  const auto day = std::chrono::floor<std::chrono::days>(start);
  return {day, static_cast<int>(std::chrono::weekday(day).iso_encoding()),
          static_cast<int>((start - day) / std::chrono::hours(1))};
}

bool IsRerunOfOlderCommit(std::span<const Run* const> runs) {
  const Source& rerun = runs.back()->source;
  if (rerun.attempt <= 1 || rerun.ci_run_id.empty()) return false;
  bool has_newer_commit = false;
  for (const Run* run : runs | std::views::reverse | std::views::take(kMaxSearchedRuns)) {
    const Source& source = run->source;
    if (source.ci_run_id != rerun.ci_run_id || source.provider != rerun.provider) {
      // Another rerun may be of a commit that is older still.
      has_newer_commit |= source.attempt <= 1 && source.commit != rerun.commit;
    } else if (has_newer_commit || source.attempt <= 1) {
      return has_newer_commit;
    }
  }
  return false;
}

bool HasSkippedAllTests(std::span<const Run* const> runs) {
  const Run& last_run = *runs.back();
  if (last_run.status != RunStatus::kPassed) return false;
  bool has_skipped_test = false;
  for (const Run* run : runs | std::views::reverse | std::views::take(kMaxSearchedRuns)) {
    if (run != &last_run && !IsSameCiRun(*run, last_run)) continue;
    if (run->counts.executed() > 0) return false;
    has_skipped_test |= run->counts.skipped > 0;
    if (run->source.attempt <= 1) break;
  }
  return has_skipped_test;
}

bool IncludesStages(const Run& run, const Run& other) {
  return std::ranges::includes(run.stages, other.stages, {}, &Stage::name, &Stage::name);
}

bool HasAllStages(const Run& run, const Run& other) {
  return run.partial_rerun || IncludesStages(run, other);
}

bool IsOutage(const Run& run) {
  return run.counts.executed() >= 20 && run.counts.failed * 5 > run.counts.executed() * 4;
}

}  // namespace testscope::analysis
