#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "runners/execution/run_outcome.h"

namespace testscope::runners {

// Collects the results of a first run and of later runs as the attempts of one job. A test is named
// by its index in tests(), which never changes.
class JobLog {
 public:
  explicit JobLog(RunOutcome first_run);

  // In the order of execution. `verdict` includes the added attempts, and `failure` does not.
  std::span<const TestOutcome> tests() const { return tests_; }
  bool Contains(const RunnerTest& test) const { return test_indexes_.contains(test); }
  // Returns the index of `test`, which the log must contain.
  size_t GetIndex(const RunnerTest& test) const { return test_indexes_.at(test); }

  // Adds the tests of `run` that have not been executed yet, and the failures that belong to no
  // test. Returns the number of added tests.
  size_t AddUnexecutedTests(RunOutcome run);
  // Adds `attempts` after the other attempts of the test `index`.
  void AppendAttempts(size_t index, std::vector<Execution> attempts);
  // Adds the failed `attempt` before the attempts of the passed test `index`, which makes it flaky.
  void PrependFailure(size_t index, Execution attempt);
  // Keeps what the attachments of the attempts of `run` refer to.
  void KeepAttachments(const RunOutcome& run);
  void AddError(std::string message);

  // Returns whether there is an error or a failed execution that belongs to no test.
  bool HasErrors() const;
  bool HasFailedTests() const;

  // Returns the reports of the job. With `tags_tests`, the `span_id` of each test's executions is
  // its index plus one, so that it can be recognized after its name has been normalized.
  std::vector<formats::ReportFile> BuildReports(bool tags_tests = false) const;

 private:
  struct AddedAttempts {
    std::vector<Execution> earlier, later;
  };

  // Returns all attempts of the test `index`, numbered and under its original name.
  std::vector<Execution> BuildAttempts(size_t index, const AddedAttempts& added) const;

  std::vector<formats::ReportFile> reports_;
  std::vector<TestOutcome> tests_;
  std::map<RunnerTest, size_t> test_indexes_;
  std::map<size_t, AddedAttempts> added_attempts_;
  // The skipped results that stand for unexecuted tests.
  std::map<RunnerTest, std::vector<ExecutionIndex>> placeholders_;
  std::set<ExecutionIndex> removed_executions_;
  bool has_unattributed_failure_ = false;
};

// Returns copies of the executions of `test` in `run` that were not skipped.
std::vector<Execution> CopyExecutions(const RunOutcome& run, const TestOutcome& test);

// Returns whether `run` failed in a way that its tests do not account for.
bool HasFailureOutsideTests(const RunOutcome& run);

}  // namespace testscope::runners
