#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/core/values.h"

namespace testscope::api {

enum class Period : uint8_t { kDay, kWeek, kMonth, kQuarter };
BOOST_DESCRIBE_ENUM(Period, kDay, kWeek, kMonth, kQuarter)

// The parameters that select the period and the runs of an analysis. An empty filter matches
// everything.
struct AnalysisScope {
  // The period ends at `until`. `from` or `days` takes precedence over `period`.
  std::optional<Period> period;
  std::optional<BoundedInteger<1, 3660>> days;
  // These two are text, because a time without an offset is a local time of `tz`.
  std::string from;
  std::string until;
  std::vector<std::string> cycle;
  std::string branch;
  std::vector<std::string> environment;  // Pairs such as "browser=firefox".
  std::string owner;
  bool local = false;
  std::string tz;
};
BOOST_DESCRIBE_STRUCT(AnalysisScope, (),
                      (period, days, from, until, cycle, branch, environment, owner, local, tz))

}  // namespace testscope::api
