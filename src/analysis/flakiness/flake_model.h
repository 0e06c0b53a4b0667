#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <map>

namespace testscope::analysis {

// The probability (0 to 1) that an attempt fails on correct code, with its 90% credible interval.
struct FlakeRate {
  double rate = 0, low = 0, high = 0;
};

// The observed outcomes of one test. All amounts are weights rather than counts.
struct FlakeObservations {
  // Consecutive failed runs on code that has no passing run.
  struct Streak {
    uint32_t runs = 0, attempts = 0;

    auto operator<=>(const Streak&) const = default;
  };
  struct BranchClass {
    double passed_runs = 0;
    std::map<Streak, double> streaks;
  };

  double passes = 0;
  double flakes = 0;  // Failed attempts on code that also passed.
  // Index 0 is the trunk. Index 1 is all other branches, where regressions are far more frequent.
  std::array<BranchClass, 2> branch_classes;
  bool flaked_before = false;  // True if the test flaked before these observations.
};

// Returns the posterior estimate of the flake rate. Each streak is either a regression or a
// sequence of flaky attempts; the model marginalizes over the unknown rates of both.
FlakeRate InferFlakeRate(const FlakeObservations& observations);

}  // namespace testscope::analysis
