#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "api/core/operation.h"
#include "api/types/page.h"
#include "api/types/run.h"

namespace testscope::api {

struct ProjectSummary {
  std::string name;
  int64_t id = 0;        // An older project has a lower id.
  int64_t revision = 0;  // It increases with each change to the project's history.
};
BOOST_DESCRIBE_STRUCT(ProjectSummary, (), (name, id, revision))

inline constexpr Operation<NoParameters, List<ProjectSummary>> kListProjects{
    {.name = "ListProjects",
     .path = "/api/v1/projects",
     .access = Access::kReadAny,
     .summary = "The projects that the caller may read"}};

struct NewProject {
  static constexpr std::array kRequired = {"name"};

  std::string name;
};
BOOST_DESCRIBE_STRUCT(NewProject, (), (name))

struct CreateProjectRequest {
  NewProject body;
};
BOOST_DESCRIBE_STRUCT(CreateProjectRequest, (), (body))

inline constexpr Operation<CreateProjectRequest, ProjectSummary> kCreateProject{
    {.name = "CreateProject",
     .method = "POST",
     .path = "/api/v1/projects",
     .access = Access::kOwner,
     .summary = "Create a project",
     .success_status = 201}};

struct GetOverviewRequest {
  std::optional<Instant> until;  // Without it, runs with a start time in the future are counted.
};
BOOST_DESCRIBE_STRUCT(GetOverviewRequest, (), (until))

struct RecentRun {
  RunId id{};
  RunState status{};
  Instant started_at;
  int64_t failed = 0;
  Omittable<bool> skipped;  // Present and true if the run skipped all of its tests.
};
BOOST_DESCRIBE_STRUCT(RecentRun, (), (id, status, started_at, failed, skipped))

// The state of one cycle in one environment on the default branch.
struct OverviewLane {
  std::string cycle;
  std::optional<std::string> environment;
  RunSummary run;
  std::optional<Instant> red_since;
  std::vector<RecentRun> recent;  // Oldest first.
  size_t absent_tests = 0;        // Tests that count as removed if they stay absent.
  std::optional<RunId> first_red_run_id;
  Omittable<bool> skipped;  // Present and true if `run` skipped all of its tests.
};
BOOST_DESCRIBE_STRUCT(OverviewLane, (),
                      (cycle, environment, run, red_since, recent, absent_tests, first_red_run_id,
                       skipped))

struct OverviewCycle {
  std::string name;
  size_t runs = 0;
  Instant last_run_at;
};
BOOST_DESCRIBE_STRUCT(OverviewCycle, (), (name, runs, last_run_at))

struct ProjectOverview {
  size_t runs = 0;
  std::optional<Instant> last_run_at;
  std::optional<std::string> default_branch;
  std::vector<OverviewLane> lanes;
  std::vector<OverviewCycle> cycles;
  std::vector<std::string> environments;
  std::vector<std::string> branches;
  std::string project;
};
BOOST_DESCRIBE_STRUCT(ProjectOverview, (),
                      (runs, last_run_at, default_branch, lanes, cycles, environments, branches,
                       project))

inline constexpr Operation<GetOverviewRequest, ProjectOverview> kGetOverview{
    {.name = "GetOverview",
     .path = "/api/v1/overview",
     .summary = "The state of the default branch, lane by lane"}};

struct DefaultBranchChange {
  std::string name;
};
BOOST_DESCRIBE_STRUCT(DefaultBranchChange, (), (name))

struct SetDefaultBranchRequest {
  DefaultBranchChange body;
};
BOOST_DESCRIBE_STRUCT(SetDefaultBranchRequest, (), (body))

struct DefaultBranchSetting {
  std::optional<std::string> name;  // Null if the default branch is inferred from the runs.
};
BOOST_DESCRIBE_STRUCT(DefaultBranchSetting, (), (name))

inline constexpr Operation<SetDefaultBranchRequest, DefaultBranchSetting> kSetDefaultBranch{
    {.name = "SetDefaultBranch",
     .method = "PUT",
     .path = "/api/v1/default-branch",
     .access = Access::kAdmin,
     .idempotent = true,
     .summary = "Choose the default branch; an empty name lets the runs decide"}};

}  // namespace testscope::api
