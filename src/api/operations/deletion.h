#pragma once

#include <array>
#include <string>

#include "api/core/operation.h"
#include "api/core/values.h"

namespace testscope::api {

struct DeleteRunRequest {
  RunId id{};
};
BOOST_DESCRIBE_STRUCT(DeleteRunRequest, (), (id))

inline constexpr Operation<DeleteRunRequest, NoContent> kDeleteRun{{.name = "DeleteRun",
                                                                    .method = "DELETE",
                                                                    .path = "/api/v1/runs/{id}",
                                                                    .access = Access::kAdmin,
                                                                    .summary = "Delete a run"}};

struct DeleteOldRunsRequest {
  static constexpr std::array kRequired = {"older_than"};

  std::string older_than;  // A duration of at least one day, such as "90d".
};
BOOST_DESCRIBE_STRUCT(DeleteOldRunsRequest, (), (older_than))

struct DeletedRunCount {
  int64_t deleted_runs = 0;
};
BOOST_DESCRIBE_STRUCT(DeletedRunCount, (), (deleted_runs))

inline constexpr Operation<DeleteOldRunsRequest, DeletedRunCount> kDeleteOldRuns{
    {.name = "DeleteOldRuns",
     .method = "DELETE",
     .path = "/api/v1/runs",
     .access = Access::kAdmin,
     .summary = "Delete old runs"}};

struct DeleteProjectRequest {
  std::string name;
};
BOOST_DESCRIBE_STRUCT(DeleteProjectRequest, (), (name))

inline constexpr Operation<DeleteProjectRequest, NoContent> kDeleteProject{
    {.name = "DeleteProject",
     .method = "DELETE",
     .path = "/api/v1/projects/{name}",
     .access = Access::kOwner,
     .summary = "Delete a project and revoke its tokens"}};

}  // namespace testscope::api
