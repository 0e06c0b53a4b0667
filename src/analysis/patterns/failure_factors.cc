#include "analysis/patterns/failure_factors.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <set>
#include <span>
#include <tuple>

#include "analysis/core/run_rules.h"
#include "analysis/core/statistics.h"
#include "base/format.h"
#include "base/significance.h"

namespace testscope::analysis {
namespace {

constexpr double kFactorSignificanceLevel = 0.01;
constexpr int kFactorKindCount = 5;
constexpr size_t kMaxFactorsPerKind = 5;
constexpr size_t kMinFactorFailureCount = 3;

// The runs in which a test had a failed attempt, and those in which it passed at once.
struct ComparedRuns {
  Entries failing, passing;
};

// Selects the runs whose outcomes can be treated as independent trials. One regression fails many
// runs, which all have its hour and its other failures, and must count once. Whether a run is
// selected depends only on earlier runs, so the selection favors neither outcome.
ComparedRuns SelectIndependentRuns(const Context& context, TestId test, Millis gap_after_failure) {
  std::vector<const FailureStreak*> streaks;
  for (const FailureStreak& streak : context.streaks.all) {
    if (streak.test == test) streaks.push_back(&streak);
  }

  ComparedRuns runs;
  std::set<std::tuple<uint32_t, std::string_view, int64_t>> failing_series;
  Instant resume_at = Instant::min();
  for (const Entry& entry : context.timeline.GetEntriesSince(Period::kPrevious)) {
    const RunDigest& results = *entry.results;
    const bool has_failed = results.failed.Contains(test);
    if ((!has_failed && !results.passed.Contains(test)) || IsOutage(*entry.run)) continue;
    const FailureMessage* message = results.GetFailureMessage(test);
    if (message != nullptr && context.classification.incidents.Contains(*entry.run, *message))
      continue;

    const Source& source = entry.run->source;
    const std::tuple series(entry.lane, std::string_view(source.branch), source.pull_request);
    const bool follows_failure = failing_series.erase(series) > 0;
    if (has_failed) failing_series.insert(series);
    const bool is_trunk_failing = std::ranges::any_of(streaks, [&](const FailureStreak* streak) {
      return streak->first_failure->lane == entry.lane && streak->first_failure < &entry &&
             (streak->ending_pass == nullptr || &entry <= streak->ending_pass);
    });
    if (!follows_failure && !is_trunk_failing && entry.start() >= resume_at)
      (message != nullptr ? runs.failing : runs.passing).push_back(&entry);
    if (message != nullptr) resume_at = entry.start() + gap_after_failure;
  }
  return runs;
}

// Compares the proportions of failing and passing runs that have each value of one property.
class ValueComparison {
 public:
  explicit ValueComparison(FactorKind kind) : kind_(kind) {}

  void AddRuns(bool has_failed, int64_t run_count = 1) {
    (has_failed ? failing_count_ : passing_count_) += run_count;
  }

  void AddValue(bool has_failed, const std::string& value, int64_t run_count = 1) {
    FailureFactor& factor = factors_[value];
    (has_failed ? factor.failing_runs_with_value : factor.passing_runs_with_value) += run_count;
  }

  // Returns the significant values, most significant first, by Fisher's exact test with a
  // Bonferroni correction for at least `min_comparison_count` comparisons.
  std::vector<FailureFactor> FindSignificantValues(size_t min_comparison_count = 1) const {
    const size_t comparison_count = std::max(factors_.size(), min_comparison_count);
    std::vector<FailureFactor> significant;
    for (auto [value, factor] : factors_) {
      if (factor.failing_runs_with_value < static_cast<int64_t>(kMinFactorFailureCount)) continue;
      factor.p_value = static_cast<double>(kFactorKindCount * comparison_count) *
                       ComputeFisherPValue({factor.failing_runs_with_value, failing_count_},
                                           {factor.passing_runs_with_value, passing_count_});
      if (factor.p_value > kFactorSignificanceLevel) continue;
      factor.kind = kind_;
      factor.value = value;
      factor.failing_runs = failing_count_;
      factor.passing_runs = passing_count_;
      significant.push_back(std::move(factor));
    }
    std::ranges::stable_sort(significant, {}, &FailureFactor::p_value);
    significant.resize(std::min(significant.size(), kMaxFactorsPerKind));
    return significant;
  }

 private:
  FactorKind kind_;
  int64_t failing_count_ = 0;
  int64_t passing_count_ = 0;
  std::map<std::string, FailureFactor> factors_;
};

ValueComparison CompareRunValues(
    FactorKind kind, const ComparedRuns& runs,
    const std::function<std::vector<std::string>(const Entry&)>& list_values) {
  ValueComparison comparison(kind);
  for (const bool has_failed : {true, false}) {
    for (const Entry* entry : has_failed ? runs.failing : runs.passing) {
      comparison.AddRuns(has_failed);
      for (const std::string& value : list_values(*entry)) comparison.AddValue(has_failed, value);
    }
  }
  return comparison;
}

std::vector<std::string> ListEnvironmentPairs(const Entry& entry) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : ParseEnvironment(entry.run->environment))
    pairs.push_back(Format("{}={}", name, value));
  return pairs;
}

int GetUtcStartHour(const Entry& entry) {
  return static_cast<int>(
      std::chrono::floor<std::chrono::hours>(entry.start()).time_since_epoch().count() % 24);
}

// Returns the intervals of one and of four whole hours that contain `hour`.
std::vector<std::string> ListHourIntervals(int hour) {
  std::vector<std::string> intervals;
  for (const int64_t length : {1, 4}) {
    for (int64_t first = hour + 24 - length + 1; first <= hour + 24; ++first)
      intervals.push_back(Format("{:02}:00-{:02}:00 UTC", first % 24, (first + length) % 24));
  }
  return intervals;
}

// The intervals overlap, so only the most significant one is returned.
std::vector<FailureFactor> FindHourFactors(const ComparedRuns& runs) {
  ValueComparison comparison(FactorKind::kHour);
  for (const bool has_failed : {true, false}) {
    std::map<int, int64_t> run_count_by_hour;
    for (const Entry* entry : has_failed ? runs.failing : runs.passing)
      ++run_count_by_hour[GetUtcStartHour(*entry)];
    for (const auto& [hour, run_count] : run_count_by_hour) {
      comparison.AddRuns(has_failed, run_count);
      for (const std::string& interval : ListHourIntervals(hour))
        comparison.AddValue(has_failed, interval, run_count);
    }
  }
  std::vector<FailureFactor> factors = comparison.FindSignificantValues();
  if (factors.empty()) return factors;
  factors.resize(1);
  std::set<std::chrono::sys_days> days;
  for (const Entry* entry : runs.failing) {
    if (std::ranges::contains(ListHourIntervals(GetUtcStartHour(*entry)), factors.front().value))
      days.insert(std::chrono::floor<std::chrono::days>(entry->start()));
  }
  // The failures of one bad afternoon say nothing about the time of day.
  if (days.size() < kMinFactorFailureCount) factors.clear();
  return factors;
}

std::vector<FailureFactor> FindOtherTestFactors(const Context& context, TestId test,
                                                const ComparedRuns& runs) {
  // Only tests that failed in several of the failing runs can be significant, but every test with
  // a failure counts as a comparison.
  std::map<TestId, size_t> shared_failure_counts;
  for (const Entry* entry : runs.failing) {
    for (const TestId other : entry->results->GetTestsWithFailedAttempts())
      ++shared_failure_counts[other];
  }
  TestSet candidates, compared_tests;
  for (const auto& [other, count] : shared_failure_counts) {
    compared_tests.Append(other);
    if (other != test && count >= kMinFactorFailureCount) candidates.Append(other);
  }
  if (candidates.empty()) return {};
  for (const Entry* entry : runs.passing)
    compared_tests |= entry->results->GetTestsWithFailedAttempts();

  const auto list_failed_ids = [&](const Entry& entry) {
    std::vector<std::string> ids;
    for (const TestId other : candidates& entry.results->GetTestsWithFailedAttempts())
      ids.push_back(std::to_string(ToUnderlying(other)));
    return ids;
  };
  std::vector<FailureFactor> factors =
      CompareRunValues(FactorKind::kOtherTest, runs, list_failed_ids)
          .FindSignificantValues(compared_tests.size());
  for (FailureFactor& factor : factors) {
    const auto other = static_cast<TestId>(std::stoul(factor.value));
    factor.test_id = other;
    factor.value = context.GetTestRef(other).full_name();
  }
  return factors;
}

// Returns up to `max_count` evenly spaced elements of `entries`.
Entries SampleEntries(const Entries& entries, size_t max_count) {
  const size_t count = std::min(entries.size(), max_count);
  Entries sample;
  sample.reserve(count);
  for (size_t index = 0; index < count; ++index)
    sample.push_back(entries[index * entries.size() / count]);
  return sample;
}

std::optional<FailureFactor> FindDurationFactor(const std::vector<Millis>& failing,
                                                const std::vector<Millis>& passing) {
  constexpr size_t kMinSampleSize = 5;
  if (std::min(failing.size(), passing.size()) < kMinSampleSize) return std::nullopt;
  const Millis failing_median = ComputeMedian(failing).value_or(Millis());
  const Millis passing_median = ComputeMedian(passing).value_or(Millis());
  const auto [shorter, longer] = std::minmax(failing_median, passing_median);
  const double p_value = kFactorKindCount * ComputeRankSumPValue(failing, passing);
  if (p_value > kFactorSignificanceLevel || !IsSignificantlySlower(shorter, longer))
    return std::nullopt;

  const bool is_slower = failing_median > passing_median;
  const auto is_beyond_median = [&](Millis duration) {
    return is_slower ? duration > passing_median : duration < passing_median;
  };
  return FailureFactor{.kind = FactorKind::kDuration,
                       .value = is_slower ? "slower" : "faster",
                       .failing_runs = std::ssize(failing),
                       .failing_runs_with_value = std::ranges::count_if(failing, is_beyond_median),
                       .passing_runs = std::ssize(passing),
                       .passing_runs_with_value = std::ranges::count_if(passing, is_beyond_median),
                       .failing_median_ms = failing_median,
                       .passing_median_ms = passing_median,
                       .p_value = p_value};
}

// Returns the factors for which jobs must be read: the shard and the duration.
Result<std::vector<FailureFactor>> FindJobFactors(TestId test, const ComparedRuns& runs,
                                                  const JobFactsLoader& load_job_facts) {
  constexpr size_t kMaxFailingSampleSize = 30;
  constexpr size_t kMaxPassingSampleSize = 60;
  ValueComparison shards(FactorKind::kShard);
  bool has_shards = false;
  std::vector<Millis> failing_durations, passing_durations;
  for (const Entry* entry : SampleEntries(runs.failing, kMaxFailingSampleSize)) {
    const JobFacts facts = TRY(load_job_facts(*entry->run));
    if (facts.failed_attempt_duration) failing_durations.push_back(*facts.failed_attempt_duration);
    shards.AddRuns(true);
    if (!facts.shard.empty()) shards.AddValue(true, facts.shard);
    has_shards = has_shards || !facts.shard.empty();
  }
  for (const Entry* entry : SampleEntries(runs.passing, kMaxPassingSampleSize)) {
    passing_durations.push_back(entry->results->GetDuration(test));
    if (!has_shards) continue;
    const JobFacts facts = TRY(load_job_facts(*entry->run));
    shards.AddRuns(false);
    if (!facts.shard.empty()) shards.AddValue(false, facts.shard);
  }

  std::vector<FailureFactor> factors = shards.FindSignificantValues();
  if (auto factor = FindDurationFactor(failing_durations, passing_durations))
    factors.push_back(*std::move(factor));
  return factors;
}

}  // namespace

Result<std::vector<FailureFactor>> FindFailureFactors(const Context& context, TestId test,
                                                      const JobFactsLoader& load_job_facts) {
  // A gap would attribute a failure in every environment to the one that starts first.
  std::vector<FailureFactor> factors =
      CompareRunValues(FactorKind::kEnvironment, SelectIndependentRuns(context, test, Millis(0)),
                       ListEnvironmentPairs)
          .FindSignificantValues();

  const ComparedRuns runs = SelectIndependentRuns(context, test, std::chrono::hours(1));
  if (runs.failing.size() < kMinFactorFailureCount) return factors;
  factors.append_range(TRY(FindJobFactors(test, runs, load_job_facts)));
  factors.append_range(FindHourFactors(runs));
  factors.append_range(FindOtherTestFactors(context, test, runs));
  return factors;
}

}  // namespace testscope::analysis
