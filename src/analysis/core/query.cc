#include "analysis/core/query.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"

namespace testscope::analysis {
namespace {

using std::chrono::days;
constexpr std::array<std::pair<std::string_view, days>, 4> kPeriods{
    {{"day", days(1)}, {"week", days(7)}, {"month", days(30)}, {"quarter", days(90)}}};

}  // namespace

bool Query::HasCycle(std::string_view cycle) const {
  return cycles.empty() || std::find(cycles.begin(), cycles.end(), cycle) != cycles.end();
}

Query MakeLast30DaysQuery(Instant until) {
  return {.from = until - days(30), .until = until, .compare_with_previous = false};
}

Result<Millis> ParsePeriodLength(std::string_view name) {
  const std::string normalized_name = ToLower(Trim(name));
  for (const auto& [period_name, length] : kPeriods) {
    if (normalized_name == period_name) return length;
  }
  return InvalidInput("'{}' is not a period; use day, week, month or quarter", name);
}

std::string_view GetPeriodName(Millis length) {
  for (const auto& [name, period_length] : kPeriods) {
    if (length == period_length) return name;
  }
  return "custom";
}

}  // namespace testscope::analysis
