#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "model/run.h"
#include "store/sql/database.h"

namespace testscope::app {

// An immutable list of a project's runs, ordered by start time and then by id. The runs are stored
// in batches that later lists share, so an update does not visit each run.
class SharedRunList {
 public:
  // Reads all runs of `project`.
  static Result<SharedRunList> Load(store::Connection& db, ProjectId project);

  // Returns a list in which `changed_runs` are added or replace the runs with their ids.
  SharedRunList WithChanges(std::vector<Run> changed_runs) const;

  std::span<const Run* const> runs() const { return runs_; }

 private:
  void AddBatches(std::vector<std::vector<Run>> batches);
  void RemoveRuns(std::span<const Run> changed_runs);

  std::vector<std::shared_ptr<const std::vector<Run>>> batches_;
  std::vector<const Run*> runs_;
  size_t replaced_count_ = 0;  // The number of runs in `batches_` that are not in `runs_`.
  RunId max_id_{};
};

}  // namespace testscope::app
