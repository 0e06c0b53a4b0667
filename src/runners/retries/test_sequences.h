#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "runners/retries/job_log.h"

namespace testscope::runners {

struct SequenceMember {
  size_t index = 0;  // In the JobLog.
  // One bit for each run of the sequence, which is set if the test passed in it. The lowest bit is
  // the latest run. Two tests have passed in one process if their masks intersect.
  uint64_t pass_mask = 0;
};

// The tests that one worker executes in a normal run, in their order. Any of them can leak state
// into a later one. That includes skipped tests, which may have run in part or failed as expected.
using TestSequence = std::vector<SequenceMember>;

// The sequences of a job. Each executed test of its log is in at least one.
class TestSequences {
 public:
  // `log` has only the first run, and must outlive this object.
  explicit TestSequences(const JobLog& log);

  std::span<const TestSequence> sequences() const { return sequences_; }

  // Adds the `tests` of a run in the normal order, which the log already contains. A new sequence
  // replaces those that it includes. `omitted_indexes` would have preceded the tests from
  // `first_new_index` on, but were left out of the run.
  void AddRun(std::span<const TestOutcome> tests, size_t first_new_index,
              const std::set<size_t>& omitted_indexes);

  // Adds the tests from `first_new_index` on, which appeared among the `tests` of a retry, to the
  // sequences of the retried tests. A retry is not in the normal order, so its passes do not count.
  void AddRevealedTests(std::span<const TestOutcome> tests, size_t first_new_index);

  // Returns the tests before `index` in the latest sequence that has it.
  std::vector<size_t> ListPredecessors(size_t index) const;

 private:
  std::vector<TestSequence> GroupByWorker(std::span<const TestOutcome> tests) const;
  void AddSequence(TestSequence sequence);

  const JobLog& log_;
  std::vector<TestSequence> sequences_;
};

}  // namespace testscope::runners
