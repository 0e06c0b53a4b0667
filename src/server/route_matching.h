#pragma once

#include <set>
#include <string>
#include <string_view>

#include "api/core/registry.h"

namespace testscope::server {

struct RouteMatch {
  const api::RegisteredOperation* operation = nullptr;  // Null if there is none for the method.
  net::Fields path_parameters;                          // Still percent-encoded.
  std::set<std::string> other_methods;  // Other methods that have an operation for the path.
};

// Finds the operation of `registry` for `method` and `path`. As in OpenAPI, the path is matched
// first, and the template with the most literal segments wins.
RouteMatch MatchRoute(const api::Registry& registry, std::string_view method,
                      std::string_view path);

}  // namespace testscope::server
