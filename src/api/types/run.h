#pragma once

#include <optional>
#include <string>

#include "api/core/values.h"
#include "api/types/counts.h"
#include "api/types/enums.h"

namespace testscope::api {

// The default `limit` of the lists of runs, results, failures and tests.
inline constexpr int64_t kDefaultHistoryPageSize = 50;

struct RunSummary {
  RunId id{};
  RunState status{};
  std::string cycle;
  std::optional<std::string> environment;
  std::optional<std::string> commit;
  std::optional<std::string> head_commit;
  std::optional<std::string> branch;
  std::optional<std::string> base_branch;
  std::optional<int64_t> pull_request;
  std::optional<std::string> provider;
  std::optional<std::string> ci_run_id;
  uint32_t attempt = 0;
  std::optional<std::string> url;
  std::optional<std::string> trigger;
  bool local = false;
  Instant started_at;
  Millis duration_ms{};
  Millis ci_time_ms{};
  TestCounts counts;
  bool complete = false;
  bool crashed = false;
  bool partial = false;
  std::optional<double> coverage_pct;
};
BOOST_DESCRIBE_STRUCT(RunSummary, (),
                      (id, status, cycle, environment, commit, head_commit, branch, base_branch,
                       pull_request, provider, ci_run_id, attempt, url, trigger, local, started_at,
                       duration_ms, ci_time_ms, counts, complete, crashed, partial, coverage_pct))

}  // namespace testscope::api
