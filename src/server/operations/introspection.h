#pragma once

#include "api/core/registry.h"
#include "server/middleware/request_metrics.h"

namespace testscope::server {

// Adds /metrics, and /openapi.json, which describes `registry`. The operations keep references to
// both arguments.
void RegisterIntrospectionOperations(api::Registry& registry, const RequestMetrics& metrics);

}  // namespace testscope::server
