#pragma once

#include <chrono>
#include <span>
#include <string>
#include <vector>

#include "analysis/core/query.h"
#include "base/time_zone.h"
#include "model/history.h"

// This file defines which runs are included in which metrics.
namespace testscope::analysis {

// Returns the runs that started at or before `query.until`. Local runs are excluded unless
// `query.include_local_runs` is set or all runs are local.
std::vector<const Run*> SelectEligibleRuns(const History& history, const Query& query);
// Returns the default branch according to the runs that started at or before `until`.
std::string ResolveDefaultBranch(const History& history, Instant until = Instant::max());

// Returns whether the branch filter `branch` of a report selects `run`. An empty filter selects
// all.
bool MatchesReportBranch(const Run& run, std::string_view branch);

// The local time at which a run started, by which a report groups runs.
struct LocalStart {
  std::chrono::local_days day;
  int weekday = 0;  // From 1 for Monday to 7 for Sunday.
  int hour = 0;
};
LocalStart GetLocalStart(const Run& run, const TimeZone& time_zone);

// Returns whether the last of `runs` is a rerun of a CI run after whose start another commit was
// tested. Such a run does not show the state of its branch. `runs` are those of one lane and
// branch, oldest first.
bool IsRerunOfOlderCommit(std::span<const Run* const> runs);

// Returns whether `run` was cancelled before any test failed. Such a run does not affect the status
// of its branch.
inline bool IsCancelledWithoutFailure(const Run& run) {
  return run.status == RunStatus::kCancelled && run.counts.failed == 0;
}

// Returns whether the last of `runs` passed although it and its earlier attempts skipped all of
// their tests. `runs` are those of one lane and branch, oldest first.
bool HasSkippedAllTests(std::span<const Run* const> runs);

// A stage counts as removed once the runs that lack it span this long.
inline constexpr Millis kMaxStageDelay = std::chrono::hours(6);

// Returns whether the jobs of `run`, without its earlier attempts, have every stage of `other`.
bool IncludesStages(const Run& run, const Run& other);
// Returns false if `run` lacks a stage of `other`, whose jobs may still be running.
bool HasAllStages(const Run& run, const Run& other);

// Returns true if `run` executed at least 20 tests and more than 80% of them failed. Such a run
// provides no evidence about individual tests.
bool IsOutage(const Run& run);

}  // namespace testscope::analysis
