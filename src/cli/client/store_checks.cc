#include "cli/client/store_checks.h"

#include "app/maintenance/store_maintenance.h"
#include "base/system.h"
#include "cli/client/backend.h"

namespace testscope::cli {

Status RequireNoServer(const Arguments& arguments) {
  if (GetEnv("TESTSCOPE_SERVER").empty() || arguments.Has("--data") ||
      arguments.Has("--database")) {
    return {};
  }
  return InvalidInput(
      "TESTSCOPE_SERVER is set, but this command works on a store itself; name it with --data or "
      "--database");
}

Status RequireExistingStore(const Arguments& arguments) {
  return app::RequireExistingStore(TRY(ResolveStoreLocation(arguments)));
}

}  // namespace testscope::cli
