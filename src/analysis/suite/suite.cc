#include "analysis/suite/suite.h"

#include <algorithm>
#include <tuple>

#include "analysis/suite/known_tests.h"

namespace testscope::analysis {
namespace {

void AddMembers(const std::vector<LastSeenTests>& last_seen_groups, SuiteMembers& members) {
  for (const auto& [entry, tests] : last_seen_groups) {
    const RunDigest& results = *entry->results;
    const TestSet non_passing = tests & (results.GetTestsWithFailedAttempts() | results.skipped);
    auto next_non_passing = non_passing.begin();
    for (const TestId test : tests) {
      Verdict verdict = Verdict::kPassed;
      if (next_non_passing != non_passing.end() && *next_non_passing == test) {
        verdict = results.GetVerdict(test);
        ++next_non_passing;
      }
      members.push_back({test, verdict, entry});
    }
  }
}

std::vector<LastSeenTests> FindKnownTestsOnAnyBranch(const Lane& lane, Instant instant) {
  KnownTestTracker known_tests;
  for (const Entry* entry : lane.entries) {
    if (entry->start() > instant - kKnownTestLifetime && entry->start() <= instant)
      known_tests.AddRun(*entry);
  }
  return known_tests.GetTestsAt(instant);
}

SuiteMembers CollectMembersAt(const Scope& cycle, std::vector<LastSeenTests> Lane::* known_on_trunk,
                              Instant instant) {
  SuiteMembers members;
  for (const Lane* lane : cycle.lanes) {
    if (!lane->retired) AddMembers(lane->*known_on_trunk, members);
  }
  if (members.empty()) {
    for (const Lane* lane : cycle.lanes) {
      if (!lane->retired) AddMembers(FindKnownTestsOnAnyBranch(*lane, instant), members);
    }
  }
  const auto compare_worst_first = [](const SuiteMember& a, const SuiteMember& b) {
    return std::tie(a.test, b.verdict, b.entry) < std::tie(b.test, a.verdict, a.entry);
  };
  if (!std::ranges::is_sorted(members, compare_worst_first))
    std::ranges::stable_sort(members, compare_worst_first);
  members.erase(std::ranges::unique(members, {}, &SuiteMember::test).begin(), members.end());
  return members;
}

}  // namespace

std::vector<Suite> FindSuites(const Timeline& timeline) {
  std::vector<Suite> suites;
  suites.reserve(timeline.cycles.size());
  for (const Scope& cycle : timeline.cycles) {
    suites.push_back({&cycle, CollectMembersAt(cycle, &Lane::known_at_end, timeline.query.until),
                      CollectMembersAt(cycle, &Lane::known_at_start, timeline.query.from)});
  }
  return suites;
}

const SuiteMember* FindMember(const SuiteMembers& members, TestId test) {
  const auto member = std::ranges::lower_bound(members, test, {}, &SuiteMember::test);
  return member != members.end() && member->test == test ? &*member : nullptr;
}

}  // namespace testscope::analysis
