#pragma once

#include <memory>

#include "base/error.h"
#include "cli/framework/command.h"
#include "store/sql/database.h"

namespace testscope::app {
class Application;
}

namespace testscope::cli {

// Returns the options --data and --database.
Options MakeStoreOptions();
Result<store::Location> ResolveStoreLocation(const Arguments& arguments);

// Returns the store options plus --artifact-bucket. OpenApplication also reads --max-waiting-mb and
// --max-request-mb if the command has it.
Options MakeApplicationOptions();
Result<std::unique_ptr<app::Application>> OpenApplication(const Arguments& arguments);

// Returns the application options plus --server, --token, --retry-for and --project.
Options MakeBackendOptions();
Result<bool> ShouldUseServer(const Arguments& arguments);

}  // namespace testscope::cli
