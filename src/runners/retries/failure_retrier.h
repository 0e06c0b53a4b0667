#pragma once

#include <map>
#include <vector>

#include "runners/retries/leak_check.h"

namespace testscope::runners {

// Retries the failed tests of a session's log. Their passes wait for CheckForLeakedState.
class FailureRetrier {
 public:
  FailureRetrier(RetrySession& session, const RetryPolicy& policy)
      : session_(session), policy_(policy) {}

  // If unexpectedly many tests have failed, retries a sample of them. Returns true if most of the
  // sample still fails, so that the job is red whatever the others do.
  bool IsMassFailure();

  // Retries each failed test until it passes or has no retries left.
  void RetryFailedTests();

  RetryPasses& passes() { return passes_; }

 private:
  std::vector<size_t> ListFailedTests() const;
  uint32_t GetRetryLimit(size_t index);
  void RetryTests(std::vector<size_t> indexes);
  // Runs one retry of the tests `indexes`. Returns false if further retries are useless.
  bool RunRetry(const std::vector<size_t>& indexes);

  RetrySession& session_;
  RetryPolicy policy_;
  std::map<size_t, uint32_t> used_retry_counts_;
  RetryPasses passes_;
};

}  // namespace testscope::runners
