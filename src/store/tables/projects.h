#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/ids.h"
#include "model/job.h"
#include "store/sql/database.h"

namespace testscope::store {

struct Project {
  ProjectId id{};
  std::string name;
  std::string default_branch;  // The configured value; usually empty.
  // This is incremented by every change that can affect reads of the project.
  int64_t revision = 0;
  // These are the revisions of the latest link change and the latest run deletion.
  int64_t links_revision = 0;
  int64_t removal_revision = 0;
};

// Returns the projects ordered by name, excluding those whose runs have all been deleted.
Result<std::vector<Project>> ListProjects(Connection& db);
Result<std::optional<Project>> FindProject(Connection& db, std::string_view name);
Result<Project> EnsureProject(Connection& db, std::string_view name);

// Increments the revision of `project` and returns the new value. Call it before making the changes
// that belong to that revision.
Result<int64_t> IncrementProjectRevision(Connection& db, ProjectId project);

Status SetDefaultBranch(Connection& db, ProjectId project, std::string_view branch);

// Adds `run_delta` (1 or -1) to the branch counts that determine the default branch.
Status UpdateBranchUsage(Connection& db, ProjectId project, const Source& source, int run_delta);
Status ClearBranchUsage(Connection& db, ProjectId project);
Result<std::string> ReadDefaultBranch(Connection& db, const Project& project);

// Returns the projects whose derived data a migration has marked for recomputation.
Result<std::vector<Project>> ListOutdatedProjects(Connection& db);
Status MarkProjectUpToDate(Connection& db, ProjectId project);

}  // namespace testscope::store
