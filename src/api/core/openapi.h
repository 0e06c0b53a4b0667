#pragma once

#include "api/core/registry.h"
#include "base/json.h"

namespace testscope::api {

// Returns the OpenAPI 3.1 document of the operations in `registry`.
json::object MakeOpenApiDocument(const Registry& registry);

}  // namespace testscope::api
