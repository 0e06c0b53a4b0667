#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/types/enums.h"
#include "api/types/listed_test.h"

// docs/metrics.md and docs/flake-rate.md define the members of these types.
namespace testscope::api {

// The probability that an attempt fails on good code, with its confidence interval.
struct FlakeRateEstimate {
  double flake_rate_pct = 0;
  double flake_rate_low_pct = 0;
  double flake_rate_high_pct = 0;
};
BOOST_DESCRIBE_STRUCT(FlakeRateEstimate, (),
                      (flake_rate_pct, flake_rate_low_pct, flake_rate_high_pct))

struct FlakyTest : NamedTest, FlakeRateEstimate {
  int64_t runs = 0;
  int64_t passed = 0;
  int64_t failed = 0;
  int64_t flips = 0;
  double flip_rate = 0;
  Verdict last_status{};
  std::vector<Verdict> history;
  std::vector<RunId> history_run_ids;
  std::vector<std::string> owners;
  std::vector<std::string> reasons;
  int64_t retried = 0;
  int64_t mixed_commits = 0;
  int64_t short_spells = 0;
  int64_t red_runs = 0;
  std::vector<std::string> branches;
  double cost_minutes = 0;
  Millis cost_ms{};
  std::string message;
  std::optional<RunId> run_id;
  bool resolved = false;
};
BOOST_DESCRIBE_STRUCT(FlakyTest, (NamedTest, FlakeRateEstimate),
                      (runs, passed, failed, flips, flip_rate, last_status, history,
                       history_run_ids, owners, reasons, retried, mixed_commits, short_spells,
                       red_runs, branches, cost_minutes, cost_ms, message, run_id, resolved))

struct BrokenTest : NamedTest {
  std::optional<std::string> environment;
  int64_t failing_runs = 0;
  Instant since;
  std::string message;
  std::vector<std::string> owners;
  std::optional<RunId> run_id;
};
BOOST_DESCRIBE_STRUCT(BrokenTest, (NamedTest),
                      (environment, failing_runs, since, message, owners, run_id))

struct RatedTest : NamedTest, FlakeRateEstimate {
  bool flaky = false;
  bool broken = false;
};
BOOST_DESCRIBE_STRUCT(RatedTest, (NamedTest, FlakeRateEstimate), (flaky, broken))

// One page of both `items` and `broken`.
struct FlakyList {
  std::optional<std::string> cycle;  // Set if exactly one cycle was requested.
  Instant start;
  Instant end;
  int64_t runs_analyzed = 0;
  int64_t tests_analyzed = 0;
  std::vector<FlakyTest> items;
  size_t total = 0;
  std::vector<BrokenTest> broken;
  size_t broken_count = 0;
  std::optional<std::string> next;
};
BOOST_DESCRIBE_STRUCT(FlakyList, (),
                      (cycle, start, end, runs_analyzed, tests_analyzed, items, total, broken,
                       broken_count, next))

}  // namespace testscope::api
