#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "analysis/core/timeline.h"
#include "analysis/failures/failure_streaks.h"
#include "analysis/flakiness/flaky_list.h"
#include "analysis/flakiness/incidents.h"
#include "model/test_set.h"

namespace testscope::analysis {

// The number of short failure streaks in one lane that are evidence of flakiness.
inline constexpr int64_t kMinShortStreakCount = 3;

// Classifies tests as flaky or broken, over both periods together. The two sets are disjoint.
struct FlakinessClassification {
  std::vector<FlakyEvidence> evidence;  // Indexed by TestId. A broken test can have evidence too.
  TestSet flaky;
  TestSet broken;

  // Equivalent to flaky.Contains(test), but faster.
  bool IsFlaky(TestId test) const { return is_flaky[ToUnderlying(test)]; }
  std::vector<bool> is_flaky;
  IncidentIndex incidents;  // Their failures are no evidence.
};

FlakinessClassification ClassifyTests(const Timeline& timeline, const FailureStreaks& streaks);

// Returns true if `streak` classifies its test as broken.
bool IndicatesBrokenTest(const FailureStreak& streak, const Timeline& timeline);

// The runs of one commit in one lane, and the tests that both passed and failed in them.
struct MixedCommit {
  Entries runs;
  TestSet tests;
};
std::vector<MixedCommit> FindMixedCommits(std::span<const Entry> entries);

// Collects the evidence from the start of the previous period to the end of `last_period`. The
// result is indexed by TestId.
std::vector<FlakyEvidence> CollectFlakyEvidence(const Timeline& timeline,
                                                const FailureStreaks& streaks,
                                                const IncidentIndex& incidents, Period last_period);

// A failed result that is evidence of flakiness: the test passed on the same commit,
// or the failure is part of one of several short streaks.
struct Flake {
  const Entry* entry = nullptr;
  const FailureStreak* short_streak = nullptr;  // Set for the last kind of evidence.
};
using FlakesByTest = absl::flat_hash_map<TestId, std::vector<Flake>>;

// Returns the flakes behind the evidence of ClassifyTests other than passes on a retry, in no
// particular order.
FlakesByTest FindFlakes(const Timeline& timeline, const FailureStreaks& streaks,
                        const IncidentIndex& incidents);

}  // namespace testscope::analysis
