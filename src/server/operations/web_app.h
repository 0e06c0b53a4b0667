#pragma once

#include "api/core/registry.h"

namespace testscope::server {

// Adds the operations that serve the web app's pages and assets. They contain no data and therefore
// require no credentials.
void RegisterWebAppOperations(api::Registry& registry);

}  // namespace testscope::server
