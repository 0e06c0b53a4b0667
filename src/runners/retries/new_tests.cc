#include "runners/retries/new_tests.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"

namespace testscope::runners {
namespace {

// 20 repetitions find a test that fails one run in seven with a probability of 95%.
constexpr uint32_t kAutomaticRepeatCount = 20;
constexpr Millis kAutomaticRepeatBudget = std::chrono::minutes(2);

class NewTestRepeater {
 public:
  NewTestRepeater(AttemptCount repeat_count, RetrySession& session)
      : session_(session),
        repeat_count_(repeat_count.is_automatic ? kAutomaticRepeatCount : repeat_count.count),
        reserved_time_(repeat_count.is_automatic
                           ? std::max(session.GetRemainingTime() - kAutomaticRepeatBudget, Millis())
                           : Millis()) {}

  void RepeatTests() {
    std::vector<size_t> indexes = SelectNewTests();
    if (!indexes.empty() && session_.GetCapabilities().can_repeat)
      indexes = RepeatInOneProcess(indexes);
    if (!indexes.empty()) RepeatInFreshProcesses(std::move(indexes));
  }

 private:
  Millis GetBudget() const { return session_.GetRemainingTime() - reserved_time_; }
  const TestOutcome& GetTest(size_t index) const { return session_.log().tests()[index]; }

  Millis SumDurations(const std::vector<size_t>& indexes) const {
    Millis sum(1);
    for (const size_t index : indexes) sum += GetTest(index).duration;
    return sum;
  }

  // Returns the new tests, without the slowest if one repetition would take over half the budget.
  std::vector<size_t> SelectNewTests() {
    std::vector<size_t> indexes;
    for (size_t index = 0; index < session_.log().tests().size(); ++index) {
      if (GetTest(index).verdict == Verdict::kPassed && session_.GetHistory(index).is_added)
        indexes.push_back(index);
    }
    std::ranges::stable_sort(indexes, {}, [&](size_t index) { return GetTest(index).duration; });
    const size_t new_count = indexes.size();
    for (Millis sum = SumDurations(indexes); !indexes.empty() && sum > GetBudget() / 2;
         indexes.pop_back()) {
      sum -= GetTest(indexes.back()).duration;
    }
    if (indexes.size() < new_count) {
      session_.PrintMessage(
          Format("the time budget is too short to repeat {}",
                 FormatCount(static_cast<int64_t>(new_count - indexes.size()), "new test")));
    }
    std::ranges::sort(indexes);
    return indexes;
  }

  std::optional<RunOutcome> RunExperiment(const RunRequest& request) {
    if (GetBudget() <= Millis()) return std::nullopt;
    return session_.Run(request, RunPurpose::kExperiment, GetBudget());
  }

  void MarkAsFlaky(size_t index, const RunOutcome& run, const TestOutcome& result) {
    std::vector<Execution> executions = CopyExecutions(run, result);
    Execution& failure = *std::ranges::max_element(executions, {}, &Execution::verdict);
    failure.verdict = Verdict::kFailed;
    MarkAsExperiment("repetition of a new test", failure);
    session_.log().PrependFailure(index, std::move(failure));
    session_.log().KeepAttachments(run);
  }

  // Returns the tests on which the repetitions in one process are not conclusive.
  std::vector<size_t> RepeatInOneProcess(const std::vector<size_t>& indexes) {
    RunRequest request = session_.SelectTests(indexes);
    request.repeat_count = static_cast<uint32_t>(
        std::clamp<int64_t>(GetBudget() / 2 / SumDurations(indexes), 1, repeat_count_));
    session_.PrintMessage(Format("repeating {} {}", FormatCount(std::ssize(indexes), "new test"),
                                 FormatCount(request.repeat_count, "time")));
    const std::optional<RunOutcome> run = RunExperiment(request);
    if (!run) return indexes;
    std::vector<size_t> undecided_indexes;
    for (const size_t index : indexes) {
      const TestOutcome* result = run->FindTest(GetTest(index).test);
      if (result == nullptr || result->passed_count == 0) {
        undecided_indexes.push_back(index);
        continue;
      }
      if (result->failed_count == 0) continue;
      const ExecutionIndex first = result->executions.front();
      // A test that registers a name, for example, passes only once in a process.
      if (result->passed_count == 1 &&
          run->reports[first.report].job.executions[first.execution].verdict == Verdict::kPassed) {
        undecided_indexes.push_back(index);
      } else {
        MarkAsFlaky(index, *run, *result);
      }
    }
    return undecided_indexes;
  }

  void RepeatInFreshProcesses(std::vector<size_t> indexes) {
    constexpr uint32_t kMaxFailuresWithoutPass = 3;
    session_.PrintMessage(Format("repeating {} in up to {}",
                                 FormatCount(std::ssize(indexes), "new test"),
                                 FormatCount(repeat_count_, "fresh process", "fresh processes")));
    std::set<size_t> passed_indexes;
    std::map<size_t, std::vector<RunOutcome>> failed_runs;
    for (uint32_t round = 0; round < repeat_count_ && !indexes.empty(); ++round) {
      const std::optional<RunOutcome> run = RunExperiment(session_.SelectTests(indexes));
      if (!run || run->tests.empty()) {
        session_.PrintMessage(Format("only {} of {} repetitions ran", round, repeat_count_));
        break;
      }
      std::erase_if(indexes, [&](size_t index) {
        const TestOutcome* result = run->FindTest(GetTest(index).test);
        if (result != nullptr && result->passed_count > 0) passed_indexes.insert(index);
        if (result != nullptr && result->failed_count > 0) failed_runs[index].push_back(*run);
        return failed_runs.contains(index) &&
               (passed_indexes.contains(index) ||
                failed_runs[index].size() == kMaxFailuresWithoutPass);
      });
    }
    for (const auto& [index, runs] : failed_runs) {
      if (passed_indexes.contains(index) || !PassesAfterPredecessors(index))
        MarkAsFlaky(index, runs.front(), *runs.front().FindTest(GetTest(index).test));
    }
  }

  // Returns whether the test `index`, which never passed alone, depends on the tests before it.
  bool PassesAfterPredecessors(size_t index) {
    std::vector<size_t> indexes = session_.sequences().ListPredecessors(index);
    if (indexes.empty()) return false;
    indexes.push_back(index);
    const std::optional<RunOutcome> run =
        session_.Run(session_.SelectInOrder(indexes), RunPurpose::kExperiment);
    const TestOutcome* result = run ? run->FindTest(GetTest(index).test) : nullptr;
    if (result == nullptr || result->verdict != Verdict::kPassed) return false;
    session_.PrintMessage(Format("{} passes only after other tests, so it cannot be repeated alone",
                                 result->test.display_name));
    return true;
  }

  RetrySession& session_;
  uint32_t repeat_count_;
  Millis reserved_time_;  // The part of the session's time that the repetitions may not use.
};

}  // namespace

void RepeatNewTests(AttemptCount repeat_count, RetrySession& session) {
  NewTestRepeater(repeat_count, session).RepeatTests();
}

}  // namespace testscope::runners
