#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/core/context.h"

namespace testscope::analysis {

// Returns the run that determines the status of `lane` on the default branch: the last failed run
// during a failing interval, otherwise the last passed run. Returns null if the lane has neither or
// is retired.
const Entry* FindStatusEntry(const Context& context, const Lane& lane);

// Returns the latest default-branch run of `lane` if it is unfinished, or was cancelled after a
// test failed, and otherwise null. An earlier passed run says nothing about such a run's commit.
const Entry* FindUnfinishedEntry(const Lane& lane);

// Returns the latest default-branch run of `lane` if it skipped all of its tests, and otherwise
// null. An earlier passed run says nothing about such a run's commit either.
const Entry* FindSkippedEntry(const Lane& lane);

// A state change that is reported in one notification. Holds pointers into the Context.
struct StateTransition {
  enum class Kind : uint8_t { kFailing, kRecovered, kSlower, kFlaky };

  Kind kind = Kind::kFailing;
  std::string cycle;
  const Entry* entry = nullptr;  // The lane's latest run; null for kFlaky.
  // For kFlaky, the newly flaky tests. For kFailing, the tests that broke in a lane that was
  // already failing; empty if the lane just started to fail.
  std::vector<TestId> tests;
  Millis previous_median{}, current_median{};  // Median wall times; set only for kSlower.
  // If set, the transition concerns only this owner's tests. For kFailing, `tests` then always
  // lists those that started to fail, and kRecovered means that none of them fails any more.
  std::string owner;
};

// Persistable keys of the alert conditions that are active at one time: failing lanes and their
// tests, slow lanes and flaky tests. They also record the default branch and the newest run.
using Conditions = std::set<std::string>;

struct TransitionResult {
  Conditions conditions;
  std::vector<StateTransition> transitions;
};

// Returns the currently active conditions and the transitions relative to `previous_conditions`.
// If the default branch has changed, only the failure of a newly uploaded run is a transition.
// Each of `owners` gets further transitions for its own tests, once its state has been recorded.
TransitionResult FindStateTransitions(const Context& context, const Conditions& previous_conditions,
                                      const std::set<std::string>& owners = {});

// Returns whether `conditions` record the state of the tests of `owner`.
bool HasOwnerState(const Conditions& conditions, std::string_view owner);

}  // namespace testscope::analysis
