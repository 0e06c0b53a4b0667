#include "analysis/flakiness/flake_model.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace testscope::analysis {
namespace {

// The prior assumes that most tests never flake, and that the rates of the rest are uniform in
// log-odds from 0.01% to 99%.
constexpr double kNonFlakyPrior = 0.95, kNonFlakyPriorAfterChange = 0.5;
constexpr double kMinLogOdds = -9.2, kMaxLogOdds = 4.6;

// Candidate probabilities that a run introduces a regression. Within each branch class they are
// equally likely.
using RegressionRates = std::array<double, 4>;
constexpr std::array<RegressionRates, 2> kRegressionRates{
    {{1e-4, 5e-4, 2e-3, 1e-2}, {5e-4, 3e-3, 2e-2, 1e-1}}};

constexpr size_t kCellCount = 24;

double LogOddsToRate(double log_odds) { return 1 / (1 + std::exp(-log_odds)); }

double ComputeStreakLogLikelihood(const FlakeObservations::BranchClass& branch_class,
                                  const RegressionRates& regression_rates, double rate) {
  if (branch_class.streaks.empty()) return 0;  // The value does not depend on `rate`.
  RegressionRates log_likelihoods{};
  for (size_t i = 0; i < log_likelihoods.size(); ++i)
    log_likelihoods[i] = -branch_class.passed_runs * regression_rates[i];
  for (const auto& [streak, weight] : branch_class.streaks) {
    // Half of all regressions last one run, and the length of the rest is heavy-tailed.
    const double length_probability = 1 / (streak.runs * (streak.runs + 1.0));
    const double all_flaked_probability = std::pow(rate, streak.attempts);
    for (size_t i = 0; i < log_likelihoods.size(); ++i) {
      log_likelihoods[i] +=
          weight * std::log(regression_rates[i] * length_probability + all_flaked_probability);
    }
  }
  const double max_log_likelihood = std::ranges::max(log_likelihoods);
  double sum = 0;
  for (const double log_likelihood : log_likelihoods)
    sum += std::exp(log_likelihood - max_log_likelihood);
  return max_log_likelihood + std::log(sum);
}

double ComputeLogLikelihood(const FlakeObservations& observations, double rate) {
  double log_likelihood = observations.passes * std::log1p(-rate) +
                          (observations.flakes > 0 ? observations.flakes * std::log(rate) : 0);
  for (size_t class_index = 0; class_index < observations.branch_classes.size(); ++class_index) {
    log_likelihood += ComputeStreakLogLikelihood(observations.branch_classes[class_index],
                                                 kRegressionRates[class_index], rate);
  }
  return log_likelihood;
}

// A grid of equal-width log-odds cells, with the log-likelihood at the midpoint of each.
struct Grid {
  Grid(const FlakeObservations& observations, double from, double until)
      : from(from), step((until - from) / kCellCount) {
    for (size_t cell = 0; cell < kCellCount; ++cell)
      log_likelihoods[cell] = ComputeLogLikelihood(observations, GetRateAt(cell + 0.5));
  }

  double GetRateAt(double cell_position) const {
    return LogOddsToRate(from + cell_position * step);
  }

  double from, step;
  std::array<double, kCellCount> log_likelihoods{};
};

// Narrows the grid until the cells with non-negligible likelihood cover half of it.
Grid FitGrid(const FlakeObservations& observations) {
  constexpr double kLogLikelihoodCutoff = 9;
  Grid grid(observations, kMinLogOdds, kMaxLogOdds);
  while (true) {
    const double min_log_likelihood = std::ranges::max(grid.log_likelihoods) - kLogLikelihoodCutoff;
    size_t first = 0, last = kCellCount - 1;
    while (grid.log_likelihoods[first + 1] < min_log_likelihood &&
           grid.log_likelihoods[first] < min_log_likelihood)
      ++first;
    while (grid.log_likelihoods[last - 1] < min_log_likelihood &&
           grid.log_likelihoods[last] < min_log_likelihood)
      --last;
    if (last - first >= kCellCount / 2) return grid;
    grid = Grid(observations, grid.from + first * grid.step, grid.from + (last + 1) * grid.step);
  }
}

}  // namespace

FlakeRate InferFlakeRate(const FlakeObservations& observations) {
  const Grid grid = FitGrid(observations);
  const double non_flaky_log_likelihood = ComputeLogLikelihood(observations, 0);
  const double max_log_likelihood =
      std::max(std::ranges::max(grid.log_likelihoods), non_flaky_log_likelihood);
  const double non_flaky_prior =
      observations.flaked_before ? kNonFlakyPriorAfterChange : kNonFlakyPrior;
  const double non_flaky_mass =
      non_flaky_prior * std::exp(non_flaky_log_likelihood - max_log_likelihood);
  const double cell_prior = (1 - non_flaky_prior) * grid.step / (kMaxLogOdds - kMinLogOdds);
  std::array<double, kCellCount> masses{};
  double total_mass = non_flaky_mass, weighted_rates = 0;
  for (size_t cell = 0; cell < kCellCount; ++cell) {
    masses[cell] = cell_prior * std::exp(grid.log_likelihoods[cell] - max_log_likelihood);
    total_mass += masses[cell];
    weighted_rates += masses[cell] * grid.GetRateAt(cell + 0.5);
  }

  const auto compute_quantile = [&](double probability) {
    double remaining_mass = probability * total_mass - non_flaky_mass;
    if (remaining_mass <= 0) return 0.0;
    size_t cell = 0;
    for (; cell + 1 < kCellCount && remaining_mass > masses[cell]; ++cell)
      remaining_mass -= masses[cell];
    return grid.GetRateAt(cell + remaining_mass / masses[cell]);
  };
  const double rate = weighted_rates / total_mass;
  return {rate, std::min(rate, compute_quantile(0.05)), std::max(rate, compute_quantile(0.95))};
}

}  // namespace testscope::analysis
