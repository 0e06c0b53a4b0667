#pragma once

#include "base/error.h"
#include "cli/framework/command.h"

// These checks protect commands that would otherwise silently succeed on the wrong store.
namespace testscope::cli {

// Fails if TESTSCOPE_SERVER is set without --data or --database, because the command cannot access
// a server's store.
Status RequireNoServer(const Arguments& arguments);

// Fails if opening the data directory would create a new store.
Status RequireExistingStore(const Arguments& arguments);

}  // namespace testscope::cli
