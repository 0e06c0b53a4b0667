#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ingest/identity/test_index.h"
#include "ingest/runs/run_refresh.h"
#include "model/results.h"
#include "store/codec/stored_job.h"

namespace testscope::ingest {

// The results of some tests of a job, before and after attempts were added.
struct ResultsChange {
  Results before;
  Results after;
};

// Collects the changes to the jobs of one project, and then updates each affected run once. A large
// run is updated from its totals and the changes alone wherever the result is the same as that of
// RefreshRun.
//
// One thing is deferred: while a large run is incomplete, its effect on test identities and on
// later runs is recomputed only each time that the run has doubled in size.
class RunUpdates {
 public:
  // In each of these functions, `start` is the start of the job. It orders the updates.
  void AddJob(RunId run, Instant start, JobId job);
  void AddNewRun(NewRun run);
  // `head` is the job's head row after the change.
  void ChangeJob(const store::StoredJob& head, const store::JobHeader& old_header,
                 std::vector<ResultsChange> changes);
  // Records any other change, such as the removal of a job or of attempts.
  void RequireRefresh(RunId run, Instant start);

  // Call it at most once for each call to TestIndex::BeginUpdate.
  Status Apply(store::Connection& db, TestIndex& index, Instant upload_time);

 private:
  class RunExtender;

  struct JobChange {
    std::optional<store::JobHeader> old_header;  // Unset if the job is new to the run.
    store::JobHeader header;  // The current one. It is read from the store for a new job.
    std::vector<ResultsChange> results;
  };

  struct RunChange {
    Instant start;
    size_t sequence_number = 0;
    bool requires_refresh = false;
    std::map<JobId, JobChange> jobs;
    std::optional<NewRun> new_run;  // Set if AddNewRun made the only change.
  };

  RunChange& GetChange(RunId run, Instant start);

  std::map<RunId, RunChange> changes_;
};

// Returns true if the totals of `run` prove that none of its summarized jobs has the stage and
// shard of `details`.
Result<bool> IsSlotVacant(store::Connection& db, ProjectId project, RunId run,
                          const JobDetails& details);

}  // namespace testscope::ingest
