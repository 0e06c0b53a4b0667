#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/time.h"

namespace testscope::analysis {

inline constexpr Millis kMaxPeriodLength = std::chrono::days(3660);

// Selects the runs and tests to analyze. An empty filter matches everything.
struct Query {
  // The period is (from, until]. Runs that started after `until` are ignored.
  Instant from;
  Instant until;
  std::vector<std::string> cycles;
  // If set, only this branch's runs are analyzed, and they are treated as default-branch runs.
  std::string branch;
  // Key-value pairs that a run's environment must contain, such as "browser=firefox".
  std::string environment;
  // Restricts the per-test metrics to this owner's tests. Per-run metrics are not affected.
  std::string owner;
  std::string time_zone = "UTC";      // An IANA time zone name.
  bool include_local_runs = false;    // Counts runs from developer machines in addition to CI runs.
  bool compare_with_previous = true;  // If false, the previous period is empty.

  Millis length() const { return until - from; }
  // The previous period is (previous_from(), from].
  Instant previous_from() const { return compare_with_previous ? from - length() : from; }
  bool HasCycle(std::string_view cycle) const;
  bool operator==(const Query&) const = default;
};

// Returns a query for the 30 days up to `until`, the window in which flakiness is classified when
// no period is specified.
Query MakeLast30DaysQuery(Instant until);

// Returns the length of the period `name`, which must be "day", "week", "month" or "quarter".
Result<Millis> ParsePeriodLength(std::string_view name);
// Returns the name of the period with `length`, or "custom" if there is none.
std::string_view GetPeriodName(Millis length);

}  // namespace testscope::analysis
