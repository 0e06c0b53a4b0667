#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "app/core/run_list.h"
#include "model/history.h"
#include "store/sql/database.h"
#include "store/tables/projects.h"

namespace testscope::app {

class JobCache;

// The in-memory state of a project at one revision. Later snapshots share the unchanged data.
struct ProjectSnapshot {
  store::Project project;
  std::shared_ptr<const Catalog> catalog;
  SharedRunList run_list;
  std::shared_ptr<JobCache> job_cache;  // Shared by all snapshots of the project.
  std::string default_branch;           // Configured, or inferred from all runs.
};

// A consistent view of one project. It holds a read transaction, so keep it for one request only.
class ProjectView final : public History {
 public:
  ProjectView(std::unique_ptr<store::Connection> db,
              std::shared_ptr<const ProjectSnapshot> snapshot);

  const store::Project& project() const { return snapshot_->project; }
  // Returns the connection, for reading other tables in the same transaction. It must not be used
  // while another thread calls Read.
  store::Connection& db() const { return *db_; }
  JobCache& job_cache() const { return *snapshot_->job_cache; }
  Result<const Run*> FindRun(RunId id) const;

  std::span<const Run* const> runs() const override { return snapshot_->run_list.runs(); }
  const Catalog& catalog() const override { return *snapshot_->catalog; }
  std::string_view default_branch_setting() const override { return project().default_branch; }
  std::optional<std::string_view> known_default_branch() const override {
    return snapshot_->default_branch;
  }
  Status ReadResults(const Run& run, Results& out) const override;
  Status VisitResults(std::span<const Run* const> runs,
                      const std::function<void(const Results&)>& visit) const override;
  Result<std::vector<std::vector<FailedAttempt>>> ReadFailedAttempts(
      std::span<const Run* const> runs) const override;
  Result<std::vector<Failure>> ReadFailures(std::span<const int64_t> hashes) const override;

 private:
  std::unique_ptr<store::Connection> db_;
  // Guards `db_` in the methods of History, which several threads call at once.
  mutable std::mutex db_mutex_;
  std::shared_ptr<const ProjectSnapshot> snapshot_;
};

}  // namespace testscope::app
