#pragma once

#include <cstdint>
#include <vector>

#include "analysis/core/timeline.h"
#include "model/quarantine_index.h"

namespace testscope::analysis {

// A streak with at least this many failures is not attributed to flakiness.
inline constexpr uint32_t kLongStreakLength = 3;

// The consecutive failures of one test on the trunk of one lane, up to its next pass. Outages and
// reruns of older commits are excluded.
struct FailureStreak {
  enum class State : uint8_t {
    kOpen,
    kSkipped,  // The test's latest verdict is a skip.
    kRemoved,  // The runs since the test last ran show its removal; see LaterFullRuns.
    kFixed,
    kDiscarded,  // The test passed on a commit on which it had failed in this streak.
  };

  TestId test{};
  uint32_t failure_count = 0;
  const Entry* first_failure = nullptr;
  const Entry* last_failure = nullptr;
  const Entry* ending_pass = nullptr;  // Set if `state` is kFixed or kDiscarded.
  State state = State::kOpen;

  // Returns true if the streak counts as a real failure even when the test is flaky.
  bool IsPersistent() const {
    return failure_count >= kLongStreakLength && state != State::kDiscarded;
  }
};

struct FailureStreaks {
  std::vector<FailureStreak> all;  // Sorted by lane, then by first failure.
  // True for a passed trunk run that lacks a test with an open streak, unless that test is
  // quarantined. Indexed by Timeline::IndexOf.
  std::vector<bool> lacks_failing_test;
};

FailureStreaks FindFailureStreaks(const Timeline& timeline, const QuarantineIndex& quarantines);

// Returns the open streaks of non-retired lanes whose test has no current verdict in
// Lane::known_at_end. Its stage is pending or crashed, or it last ran in a rerun of an older
// commit.
std::vector<const FailureStreak*> FindOpenStreaksWithoutVerdict(const Timeline& timeline,
                                                                const FailureStreaks& streaks);

}  // namespace testscope::analysis
