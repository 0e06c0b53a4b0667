#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/cache/digest_cache.h"
#include "analysis/core/query.h"
#include "analysis/core/run_rules.h"
#include "base/error.h"
#include "model/history.h"
#include "model/verified_fix.h"

namespace testscope::analysis {

// A lane without a run for this long is retired.
inline constexpr Millis kLaneRetirementAge = std::chrono::days(30);

enum class Period : uint8_t { kEarlier, kPrevious, kCurrent };

// A run with the attributes that depend on the query. Entries are stored in one array in
// chronological order, so their addresses can be compared.
struct Entry {
  const Run* run;
  // Never null. Empty for an old non-trunk run, because no metric needs its results.
  const RunDigest* results = nullptr;
  uint32_t lane = 0;  // Index into Timeline::lanes.
  Period period = Period::kEarlier;
  // True if the run counts for the trunk: the default branch, or the branch that the query
  // specifies.
  bool on_trunk = false;
  bool partial = false;  // Computed only for trunk runs, as are the next two members.
  bool is_rerun_of_older_commit = false;
  bool has_skipped_all_tests = false;
  // False if the run has no commit, or no other entry of its lane has the same one.
  bool may_share_commit = true;
  uint32_t branch_index = 0;  // Equal for the entries whose runs have the same branch.

  // These repeat the most used attributes of `run`, because the runs of a long history do not fit
  // the CPU cache.
  RunStatus status = run->status;
  bool is_complete = run->complete();
  bool is_outage = IsOutage(*run);
  bool is_pull_request = IsPullRequest(run->source);
  bool is_partial_rerun = run->partial_rerun;
  bool has_coverage = run->coverage.total > 0;
  Instant start_time = run->start;
  Millis wall_time = run->wall_time;
  Millis ci_time = run->ci_time;
  Counts counts = run->counts;

  Instant start() const { return start_time; }
  bool failed() const { return status == RunStatus::kFailed; }
  bool passed() const { return status == RunStatus::kPassed; }
  bool has_results() const { return counts.tests() > 0; }
  bool has_failed_tests() const { return counts.failed > 0; }
  bool has_failed_attempts() const { return counts.failed + counts.flaky > 0; }
};
using Entries = std::vector<const Entry*>;  // Ordered oldest first.

// The tests whose most recent occurrence is in the run `entry`.
struct LastSeenTests {
  const Entry* entry = nullptr;
  TestSet tests;
};

// The runs of one cycle in one environment.
struct Lane {
  std::string_view cycle, environment;
  Entries entries;
  bool retired = false;
  // The trunk's known tests at the period's start and end.
  std::vector<LastSeenTests> known_at_start, known_at_end;
  size_t absent_test_count = 0;  // See KnownTests::CountAbsentTests.
};

// The runs of one cycle, or of all cycles.
struct Scope {
  std::string_view cycle;
  Entries entries;
  std::vector<const Lane*> lanes;

  std::span<const Entry* const> GetEntriesIn(Period period) const;
};

// The runs that a query covers, including the earlier runs needed to find the start of failure
// streaks. Holds pointers into the History.
struct Timeline {
  Timeline() = default;
  Timeline(Timeline&&) = default;

  Query query;
  const Catalog* catalog = nullptr;
  std::string trunk;  // The name of the trunk branch; empty if no run has a branch.
  std::vector<Entry> entries;
  std::vector<Lane> lanes;
  Scope all;
  std::vector<Scope> cycles;       // Sorted by cycle name.
  std::vector<VerifiedFix> fixes;  // Sorted by `merged_at`. Set by MakeContext.
  Digests digests;
  std::shared_ptr<TimingCache> timings;

  size_t IndexOf(const Entry& entry) const { return &entry - entries.data(); }
  // Returns the entries of `period` and of all later periods.
  std::span<const Entry> GetEntriesSince(Period period) const;
  std::span<const Entry> GetEntriesIn(Period period) const;
};

Result<Timeline> MakeTimeline(const History& history, const Query& query, DigestCache& cache);

}  // namespace testscope::analysis
