#include "analysis/failures/changes.h"

#include <algorithm>

#include "base/text.h"

namespace testscope::analysis {

SuiteMembers FindStillFailingTests(const Context& context, const std::vector<Suite>& suites) {
  SuiteMembers members;
  for (const Suite& suite : suites) {
    for (const SuiteMember& member : suite.latest) {
      if (member.verdict == Verdict::kFailed) members.push_back(member);
    }
  }
  for (const FailureStreak* streak :
       FindOpenStreaksWithoutVerdict(context.timeline, context.streaks))
    members.push_back({streak->test, Verdict::kFailed, streak->last_failure});
  std::erase_if(members, [&](const auto& member) { return !context.MatchesOwner(member.test); });
  std::ranges::stable_sort(members, {}, &SuiteMember::test);
  members.erase(std::ranges::unique(members, {}, &SuiteMember::test).begin(), members.end());
  return members;
}

TestList ListStillFailingTests(const Context& context, const std::vector<Suite>& suites) {
  TestList list;
  for (const auto& [test, verdict, entry] : FindStillFailingTests(context, suites)) {
    list.push_back({context.GetTestRef(test), entry->results->GetFailureMessage(test)->text, 0,
                    entry->run->id});
  }
  SortByCount(list);
  return list;
}

TestList ListFixedTests(const Context& context, const std::vector<Suite>& suites) {
  TestList list;
  for (const Suite& suite : suites) {
    for (const auto& [test, verdict, entry] : suite.baseline) {
      if (verdict != Verdict::kFailed || !context.MatchesOwner(test)) continue;
      const SuiteMember* latest = FindMember(suite.latest, test);
      if (latest == nullptr || !IsPass(latest->verdict)) continue;
      const std::string& message = entry->results->GetFailureMessage(test)->text;
      list.push_back({context.GetTestRef(test), message.empty() ? "" : "failed with: " + message, 0,
                      latest->entry->run->id});
    }
  }
  SortByCount(list);
  return list;
}

TestList ListNewlyFlakyTests(const Context& context, const FlakyList& flaky) {
  if (flaky.items.empty()) return {};
  const auto collect_previous_evidence = [](const Context& source) {
    return CollectFlakyEvidence(source.timeline, source.streaks, source.classification.incidents,
                                Period::kPrevious);
  };
  std::vector<FlakyEvidence> previous_evidence = collect_previous_evidence(context);
  if (context.all_branches != nullptr) {
    const auto all_branch_evidence = collect_previous_evidence(*context.all_branches);
    for (const TestId test : context.all_branches->classification.flaky) {
      const FlakyEvidence& evidence = all_branch_evidence[ToUnderlying(test)];
      if (evidence.any()) previous_evidence[ToUnderlying(test)] = evidence;
    }
  }
  TestList list;
  for (const FlakyTest& item : flaky.items) {
    if (previous_evidence[ToUnderlying(item.test.id)].any()) continue;
    list.push_back(
        {item.test, JoinText(DescribeEvidence(item.evidence), "; "), 0, item.message_run});
  }
  return list;
}

}  // namespace testscope::analysis
