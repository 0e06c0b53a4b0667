#include "server/route_matching.h"

#include <utility>

namespace testscope::server {
namespace {

// Removes the leading "/segment" from `path` and returns it without the slash.
std::string_view ConsumePathSegment(std::string_view& path) {
  const std::string_view segment = path.substr(1, path.find('/', 1) - 1);
  path.remove_prefix(segment.size() + 1);
  return segment;
}

// Returns a score that increases with the number of matching literal segments, or -1 if `pattern`
// does not match `path`. Appends the path parameters, still percent-encoded, to `parameters`.
int ScorePatternMatch(std::string_view pattern, std::string_view path, net::Fields& parameters) {
  int score = 1;
  while (!pattern.empty() && path.starts_with('/')) {
    const std::string_view expected = ConsumePathSegment(pattern);
    const std::string_view actual = ConsumePathSegment(path);
    if (expected.starts_with('{') && !actual.empty()) {
      parameters.push_back(
          {std::string(expected.substr(1, expected.size() - 2)), std::string(actual)});
    } else if (expected == actual) {
      score += 2;
    } else {
      return -1;
    }
  }
  return pattern.empty() && path.empty() ? score : -1;
}

}  // namespace

RouteMatch MatchRoute(const api::Registry& registry, std::string_view method,
                      std::string_view path) {
  RouteMatch match;
  int best_score = 0;
  for (const api::RegisteredOperation& operation : registry.operations()) {
    net::Fields parameters;
    const int score = ScorePatternMatch(operation.endpoint.path, path, parameters);
    if (score < best_score) continue;
    if (score > std::exchange(best_score, score)) match = {};
    if (operation.endpoint.method != method) {
      match.other_methods.emplace(operation.endpoint.method);
    } else {
      match.operation = &operation;
      match.path_parameters = std::move(parameters);
    }
  }
  return match;
}

}  // namespace testscope::server
