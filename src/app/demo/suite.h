#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/execution.h"

// This file defines the tests of a fictional web shop and their scripted failures. An "age" is a
// number of days before now.
namespace testscope::app::demo {

inline constexpr double kHistoryDays = 180;

struct AgeRange {
  double from = kHistoryDays + 1;
  double until = -1;

  bool Contains(double age) const { return age <= from && age > until; }
};

// A condition that makes a test fail.
struct Fault {
  AgeRange age_range;
  Failure failure;
  double probability = 1;  // Failure probability per attempt.
  std::string browser;     // Empty for all browsers.
  std::string cause;       // The cause in the triage mark; empty for no mark.
  std::string note;
};

struct Test {
  TestName name;
  Properties labels;
  std::string area;
  std::string stage;
  double typical_duration_ms = 0;
  AgeRange lifetime;
  std::optional<AgeRange> skipped;
  double slowdown_age = -1;  // The age from which `slowdown_factor` applies.
  double slowdown_factor = 1;
  bool has_duration_spikes = false;  // True if some attempts take several times longer.
  std::vector<Fault> faults;
  std::optional<double> quarantined_from;
  bool is_unscripted = true;  // True if random regressions may select the test.
};

struct Suites {
  std::vector<Test> unit;
  std::vector<Test> api;
  std::vector<Test> e2e;
};

// Returns the initial suites, in which every test always exists and passes.
Suites CreateShopTests();
std::string_view GetShopCodeowners();

// Adds flaky failures, regressions, renames and other events to `suites`, so that every metric has
// data.
void ApplyScenario(Suites& suites);

// Returns a failure with a stack trace in the format of the framework of `test`.
Failure MakeTestFailure(const Test& test, std::string_view type, std::string_view message);

// Returns the steps of `attempt` of a browser test. If the attempt failed, its last step fails.
std::vector<Step> MakeBrowserSteps(const Test& test, const Execution& attempt);

}  // namespace testscope::app::demo
