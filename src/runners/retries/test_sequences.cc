#include "runners/retries/test_sequences.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

namespace testscope::runners {
namespace {

bool IsSkippedInLog(const JobLog& log, const SequenceMember& member) {
  return log.tests()[member.index].verdict == Verdict::kSkipped;
}

}  // namespace

TestSequences::TestSequences(const JobLog& log)
    : log_(log), sequences_(GroupByWorker(log.tests())) {}

std::vector<TestSequence> TestSequences::GroupByWorker(std::span<const TestOutcome> tests) const {
  std::vector<TestSequence> sequences;
  std::map<std::string_view, size_t> sequence_indexes;
  const auto is_skipped = [&](const SequenceMember& member) {
    return IsSkippedInLog(log_, member);
  };
  for (const TestOutcome& test : tests) {
    const SequenceMember member{log_.GetIndex(test.test), IsPass(test.verdict) ? 1U : 0U};
    if (test.verdict == Verdict::kSkipped && !is_skipped(member)) continue;
    const auto [entry, is_new] = sequence_indexes.try_emplace(test.worker, sequences.size());
    if (is_new) sequences.emplace_back();
    sequences[entry->second].push_back(member);
  }
  // The tests that the command's filter excluded can be reported as skipped, but by no worker.
  std::erase_if(sequences, [&](const TestSequence& sequence) {
    return std::ranges::all_of(sequence, is_skipped);
  });
  return sequences;
}

void TestSequences::AddRun(std::span<const TestOutcome> tests, size_t first_new_index,
                           const std::set<size_t>& omitted_indexes) {
  for (TestSequence& sequence : GroupByWorker(tests)) {
    const bool has_new_test = std::ranges::any_of(
        sequence, [&](const SequenceMember& member) { return member.index >= first_new_index; });
    for (const size_t index : omitted_indexes) {
      if (!has_new_test || std::ranges::contains(sequence, index, &SequenceMember::index)) continue;
      // The log has the order of execution, so the test precedes the same tests as before.
      const auto is_later = [&](const SequenceMember& member) { return member.index > index; };
      sequence.insert(std::ranges::find_if(sequence, is_later), {index});
    }
    AddSequence(std::move(sequence));
  }
}

void TestSequences::AddSequence(TestSequence sequence) {
  std::map<size_t, SequenceMember*> members;
  for (SequenceMember& member : sequence) members[member.index] = &member;
  // The masks of different sequences describe different processes, so only one can be kept.
  TestSequence longest_included;
  std::erase_if(sequences_, [&](const TestSequence& earlier) {
    const bool is_included = std::ranges::all_of(earlier, [&](const SequenceMember& member) {
      return members.contains(member.index) || IsSkippedInLog(log_, member);
    });
    if (is_included && earlier.size() > longest_included.size()) longest_included = earlier;
    return is_included;
  });
  for (const SequenceMember& member : longest_included) {
    if (members.contains(member.index)) members[member.index]->pass_mask |= member.pass_mask << 1;
  }
  sequences_.push_back(std::move(sequence));
}

void TestSequences::AddRevealedTests(std::span<const TestOutcome> tests, size_t first_new_index) {
  for (TestSequence& retry : GroupByWorker(tests)) {
    std::erase_if(retry,
                  [&](const SequenceMember& member) { return IsSkippedInLog(log_, member); });
    const size_t retried_index = std::ranges::min(retry, {}, &SequenceMember::index).index;
    auto sequence = std::ranges::find_if(sequences_, [&](const TestSequence& candidate) {
      return std::ranges::contains(candidate, retried_index, &SequenceMember::index);
    });
    if (sequence == sequences_.end()) sequence = sequences_.emplace(sequence);
    for (const SequenceMember& member : retry) {
      if (member.index >= first_new_index) sequence->push_back({member.index});
    }
  }
}

std::vector<size_t> TestSequences::ListPredecessors(size_t index) const {
  std::vector<size_t> indexes;
  for (const TestSequence& sequence : sequences_) {
    const auto position = std::ranges::find(sequence, index, &SequenceMember::index);
    if (position == sequence.end()) continue;
    indexes.clear();
    for (const SequenceMember& member : std::span(sequence.begin(), position))
      indexes.push_back(member.index);
  }
  return indexes;
}

}  // namespace testscope::runners
