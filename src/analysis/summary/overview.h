#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/core/context.h"
#include "model/history.h"

namespace testscope::analysis {

struct RecentLaneRun {
  const Run* run = nullptr;
  bool has_skipped_all_tests = false;
};

// The state of a non-retired lane on the default branch.
struct LaneState {
  std::string_view cycle, environment;
  // The run that FindStatusEntry selects, or unless that failed, a later run that is unfinished,
  // skipped all of its tests, or failed with a start time in the future.
  const Run* latest = nullptr;
  std::optional<Instant> failing_since;
  RunId first_failed_run{};                // The run that started at `failing_since`.
  std::vector<RecentLaneRun> recent_runs;  // Ordered oldest first.
  size_t absent_test_count = 0;            // See KnownTests::CountAbsentTests.
  bool is_skipped = false;                 // True if `latest` skipped all of its tests.
};

struct CycleUsage {
  std::string_view name;
  size_t run_count = 0;
  Instant last_run;
};

// The state of the default branch and the available filter values. Holds pointers into the History.
struct Overview {
  size_t run_count = 0;
  std::optional<Instant> last_run;
  std::string default_branch;
  std::vector<LaneState> lanes;  // Failing lanes come first, then unfinished and skipped ones.
  std::vector<CycleUsage> cycles;
  std::vector<std::string_view> environments;
  std::vector<std::string_view> branches;  // At most 100, most recently run first.
};

// Builds the overview. The lanes come from `context`, which must be built from `history` without
// filters. The other fields cover the runs up to `until`. If that is after the period of `context`,
// the runs in between can only worsen the state of a lane.
Overview BuildOverview(const History& history, const Context& context, Instant until);

}  // namespace testscope::analysis
