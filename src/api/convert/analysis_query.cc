#include "api/convert/analysis_query.h"

#include <algorithm>
#include <chrono>

#include "api/core/scalar_codecs.h"
#include "base/text.h"
#include "base/time_zone.h"
#include "model/test_name.h"

namespace testscope::api {
namespace {

// Returns the start of the period, or nullopt if `scope` does not specify one.
Result<std::optional<Instant>> ParsePeriodStart(const AnalysisScope& scope,
                                                const TimeZone& time_zone, Instant until) {
  if (!scope.from.empty()) {
    if (scope.days) return InvalidInput("give either from or days, not both");
    return TRY(ParseTimeParameter("from", scope.from, time_zone));
  }
  if (scope.days) return until - std::chrono::days(scope.days->value);
  if (!scope.period) return std::nullopt;
  return until - TRY(analysis::ParsePeriodLength(GetEnumName(*scope.period)));
}

Result<std::string> ParseEnvironmentFilter(const std::vector<std::string>& texts) {
  Properties pairs;
  for (const std::string& text : texts) {
    for (Property& pair : ParseEnvironment(text)) {
      if (pair.value.empty()) {
        return InvalidInput("environment: '{}' is not a pair such as browser=firefox", pair.name);
      }
      pairs.push_back(std::move(pair));
    }
  }
  return FormatEnvironment(pairs);
}

std::string SanitizeFilter(std::string_view text) { return ToCleanText(std::string(Trim(text))); }

}  // namespace

Result<analysis::Query> ToAnalysisQuery(const AnalysisScope& scope, Instant now,
                                        analysis::Query (*make_default_query)(Instant until)) {
  const std::string zone_name = scope.tz.empty() ? "UTC" : SanitizeFilter(scope.tz);
  const TimeZone time_zone = TRY(TimeZone::Find(zone_name));
  Instant until = now;
  if (!scope.until.empty()) until = TRY(ParseTimeParameter("until", scope.until, time_zone));
  const std::optional<Instant> from = TRY(ParsePeriodStart(scope, time_zone, until));
  analysis::Query query =
      from ? analysis::Query{.from = *from, .until = until} : make_default_query(until);
  for (const std::string& cycle : scope.cycle) query.cycles.push_back(SanitizeFilter(cycle));
  std::ranges::sort(query.cycles);
  query.cycles.erase(std::ranges::unique(query.cycles).begin(), query.cycles.end());
  query.branch = SanitizeFilter(scope.branch);
  query.environment = TRY(ParseEnvironmentFilter(scope.environment));
  query.owner = SanitizeFilter(scope.owner);
  query.time_zone = zone_name;
  query.include_local_runs = scope.local;
  return query;
}

analysis::Query MakeLastWeekQuery(Instant until) {
  return {.from = until - std::chrono::weeks(1), .until = until};
}

std::string SanitizeReportTitle(std::string_view title) {
  constexpr size_t kMaxTitleBytes = 200;
  return SanitizeFilter(Truncate(GetFirstLine(title), kMaxTitleBytes));
}

}  // namespace testscope::api
