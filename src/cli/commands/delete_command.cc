
#include "api/operations/deletion.h"
#include "base/format.h"
#include "base/setting.h"
#include "cli/client/backend.h"
#include "cli/client/listing.h"

namespace testscope::cli {
namespace {

struct DeletedProjectCount {
  int64_t deleted_projects = 0;
};
BOOST_DESCRIBE_STRUCT(DeletedProjectCount, (), (deleted_projects))

Result<int> RunDeleteRun(const Arguments& arguments) {
  const auto id = TRY(ParseBoundedInteger("the run id", arguments.GetString("ID"), 1, INT64_MAX));
  if (!id) return InvalidInput("the argument is empty: name the run to delete");
  TRY(TRY(Backend::Open(arguments))->Call(api::kDeleteRun, {RunId{*id}}));
  return PrintResponse(arguments, api::DeletedRunCount{1}, Format("Deleted run {}.", *id));
}

Result<int> RunDeleteOldRuns(const Arguments& arguments) {
  const auto backend = TRY(Backend::Open(arguments));
  const auto response = TRY(backend->Call(api::kDeleteOldRuns, {arguments.GetString("AGE")}));
  return PrintResponse(arguments, response, Format("Runs deleted: {}.", response.deleted_runs));
}

Result<int> RunDeleteProject(const Arguments& arguments) {
  const std::string name = arguments.GetString("NAME");
  if (name.empty()) return InvalidInput("the argument is empty: name the project to delete");
  TRY(TRY(Backend::Open(arguments))->Call(api::kDeleteProject, {name}));
  return PrintResponse(arguments, DeletedProjectCount{1}, Format("Deleted project {}.", name));
}

Options MakeDeleteOptions(std::string_view name, std::string_view help) {
  return Options{{.name = name, .help = help, .required = true}, {"--json", "", "Print JSON"}} +
         MakeBackendOptions();
}

}  // namespace

Command DeleteCommand() {
  return {
      .name = "delete",
      .summary = "Delete a run, old runs or a project for good",
      .example = "testscope delete run 42",
      .subcommands =
          {
              {"run", "Delete one run", "testscope delete run 42 --project shop",
               MakeDeleteOptions("ID", "The run's number"), RunDeleteRun},
              {"older-than", "Delete a project's old runs and artifacts",
               "testscope delete older-than 400d --project shop",
               MakeDeleteOptions("AGE", "Such as 400d"), RunDeleteOldRuns},
              {"project", "Delete a project and revoke its tokens", "testscope delete project demo",
               MakeDeleteOptions("NAME", "The project's name"), RunDeleteProject},
          },
  };
}

}  // namespace testscope::cli
