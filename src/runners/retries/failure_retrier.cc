#include "runners/retries/failure_retrier.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace testscope::runners {

std::vector<size_t> FailureRetrier::ListFailedTests() const {
  std::vector<size_t> indexes;
  const std::span<const TestOutcome> tests = session_.log().tests();
  for (size_t index = 0; index < tests.size(); ++index) {
    if (tests[index].verdict == Verdict::kFailed && !passes_.unchecked.contains(index))
      indexes.push_back(index);
  }
  return indexes;
}

uint32_t FailureRetrier::GetRetryLimit(size_t index) {
  return policy_.retries.is_automatic
             ? ComputeAutomaticRetryCount(session_.GetHistory(index).flake_rate)
             : policy_.retries.count;
}

bool FailureRetrier::IsMassFailure() {
  constexpr size_t kMaxUnsampledCount = 20, kSampleSize = 10;
  std::vector<size_t> indexes = ListFailedTests();
  if (indexes.size() <= kMaxUnsampledCount) return false;
  std::erase_if(indexes, [&](size_t index) {
    const TestHistory history = session_.GetHistory(index);
    return history.is_expected_to_fail || history.is_known_flake;
  });
  if (indexes.size() <= kMaxUnsampledCount) return false;
  std::vector<size_t> sample(kSampleSize);
  for (size_t i = 0; i < kSampleSize; ++i) sample[i] = indexes[i * indexes.size() / kSampleSize];
  session_.PrintMessage(Format("{} tests failed, so a sample is retried first", indexes.size()));
  RetryTests(sample);
  const std::vector<size_t> failed_indexes = ListFailedTests();
  std::erase_if(sample,
                [&](size_t index) { return !std::ranges::binary_search(failed_indexes, index); });
  if (sample.size() * 2 < kSampleSize) return false;
  session_.PrintMessage(Format("{} of the {} sampled tests still fail, so no others are retried",
                               sample.size(), kSampleSize));
  return true;
}

void FailureRetrier::RetryFailedTests() {
  // A retry can reveal tests, such as the subtests after a crash.
  for (size_t test_count = 0; test_count < session_.log().tests().size();) {
    std::vector<size_t> indexes = ListFailedTests();
    std::erase_if(indexes, [&](size_t index) { return index < test_count; });
    test_count = session_.log().tests().size();
    RetryTests(std::move(indexes));
  }
}

void FailureRetrier::RetryTests(std::vector<size_t> indexes) {
  do {
    std::erase_if(indexes, [&](size_t index) {
      return session_.log().tests()[index].verdict != Verdict::kFailed ||
             passes_.unchecked.contains(index) || used_retry_counts_[index] >= GetRetryLimit(index);
    });
  } while (!indexes.empty() && RunRetry(indexes));
}

bool FailureRetrier::RunRetry(const std::vector<size_t>& indexes) {
  if (session_.GetRemainingTime() > Millis())
    session_.PrintMessage(Format("retrying {}", FormatCount(std::ssize(indexes), "failed test")));
  std::optional<RunOutcome> run = session_.Run(session_.SelectTests(indexes), RunPurpose::kRetry);
  if (!run) return false;
  JobLog& log = session_.log();
  // After a timeout, the results are those of the processes that ended before it.
  const bool accepts_passes = !HasFailureOutsideTests(*run);
  size_t result_count = 0;
  for (const size_t index : indexes) {
    const TestOutcome* result = run->FindTest(log.tests()[index].test);
    if (result == nullptr) continue;
    ++result_count;
    ++used_retry_counts_[index];
    if (result->verdict == Verdict::kSkipped || (IsPass(result->verdict) && !accepts_passes))
      continue;
    if (result->verdict == Verdict::kFailed) {
      log.AppendAttempts(index, CopyExecutions(*run, *result));
    } else if (const TestHistory history = session_.GetHistory(index);
               IsTooFrequentToCheck(history) ||
               (policy_.trusts_known_flakes && history.is_known_flake)) {
      log.AppendAttempts(index, CopyExecutions(*run, *result));
      passes_.trusted_indexes.insert(index);
    } else {
      passes_.unchecked[index] = CopyExecutions(*run, *result);
    }
  }
  if (run->timed_out && result_count == 0) return false;
  if (result_count == 0) {
    std::string message =
        Format("the retry has no result for the selected test \"{}\"; it ended with exit code {}",
               log.tests()[indexes.front()].test.display_name, run->exit_code);
    session_.PrintMessage(message);
    log.AddError(std::move(message));
    return false;
  }
  if (!accepts_passes)
    session_.PrintMessage("the retry had an error outside its tests, so its passes do not count");
  const auto is_new = [&](const TestOutcome& test) { return !log.Contains(test.test); };
  if (std::ranges::any_of(run->tests, [&](const TestOutcome& test) {
        return is_new(test) && test.verdict != Verdict::kSkipped;
      })) {
    const std::vector<TestOutcome> tests = run->tests;
    const size_t first_new_index = log.tests().size();
    log.AddUnexecutedTests(*std::move(run));
    session_.sequences().AddRevealedTests(tests, first_new_index);
  } else {
    log.KeepAttachments(*run);
  }
  return true;
}

}  // namespace testscope::runners
