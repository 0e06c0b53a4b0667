#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "runners/retries/job_log.h"

namespace testscope::runners {

// The value of --retries or --repeat-new.
struct AttemptCount {
  bool is_automatic = false;
  uint32_t count = 0;  // Used unless `is_automatic`.

  bool is_enabled() const { return is_automatic || count > 0; }
};

struct RetryPolicy {
  AttemptCount retries;
  AttemptCount new_test_repeats;
  std::optional<Millis> timeout;     // For all later runs together; see GetRetryTimeout.
  bool trusts_known_flakes = false;  // Their passing retries need no check for leaked state.
};

// What the history says about one test of a job.
struct TestHistory {
  bool is_known_flake = false;       // In the way in which it failed.
  std::optional<double> flake_rate;  // Set if it has flaked in any way.
  bool is_expected_to_fail = false;  // It is in quarantine or fails on the base.
  bool is_added = false;             // By this change.
};

struct RetryHooks {
  // Returns one element for each test of the log, or none if there is no history.
  std::function<std::vector<TestHistory>(const JobLog&)> load_histories;
  // Shows one line of progress to the user.
  std::function<void(const std::string&)> print_message;
};

// Returns the timeout of `policy`. The default is twice `first_run_duration`, and at least 30
// minutes, because a first run that stopped early says nothing about the tests that remain.
Millis GetRetryTimeout(const RetryPolicy& policy, Millis first_run_duration);

// Returns how often `auto` retries a test: until a flake with `flake_rate` would fail all retries
// with a probability below 1 in 1,000, and from 2 to 10 times.
uint32_t ComputeAutomaticRetryCount(std::optional<double> flake_rate);

}  // namespace testscope::runners
