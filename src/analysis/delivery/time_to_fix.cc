#include "analysis/delivery/time_to_fix.h"

#include <algorithm>
#include <string_view>
#include <tuple>
#include <utility>

#include "analysis/core/statistics.h"

namespace testscope::analysis {
namespace {

Millis GetTimeToFix(const FailureStreak& streak) {
  return streak.ending_pass->start() - streak.first_failure->start();
}

std::span<const FailureStreak> GetStreaksInScope(const Scope& scope,
                                                 const FailureStreaks& streaks) {
  if (scope.lanes.empty()) return {};
  const auto get_lane = [](const FailureStreak& streak) { return streak.first_failure->lane; };
  const uint32_t first_lane = scope.lanes.front()->entries.front()->lane;
  const uint32_t last_lane = scope.lanes.back()->entries.front()->lane;
  return {std::ranges::lower_bound(streaks.all, first_lane, {}, get_lane),
          std::ranges::upper_bound(streaks.all, last_lane, {}, get_lane)};
}

void DeduplicateFixesByCommit(std::vector<const FailureStreak*>& fixed) {
  const auto get_fix_commit = [](const FailureStreak* streak) -> const std::string& {
    return streak->ending_pass->run->source.commit;
  };
  const auto sort_key = [&](const FailureStreak* streak) {
    return std::tuple(streak->test, std::string_view(get_fix_commit(streak)),
                      -GetTimeToFix(*streak), streak->ending_pass);
  };
  std::ranges::sort(fixed, {}, sort_key);
  const auto is_same_fix = [&](const FailureStreak* a, const FailureStreak* b) {
    return a->test == b->test && !get_fix_commit(a).empty() &&
           get_fix_commit(a) == get_fix_commit(b);
  };
  fixed.erase(std::ranges::unique(fixed, is_same_fix).begin(), fixed.end());
}

size_t GetAgeBucketIndex(Millis age) {
  using std::chrono::days;
  return (age >= days(1)) + (age >= days(7)) + (age >= days(30));
}

}  // namespace

FixStreaks FindFixStreaks(const Context& context, const Scope& scope) {
  FixStreaks fix_streaks;
  for (const FailureStreak& streak : GetStreaksInScope(scope, context.streaks)) {
    if (!streak.IsPersistent() && context.classification.IsFlaky(streak.test)) continue;
    if (!context.MatchesOwner(streak.test)) continue;
    if (streak.state == FailureStreak::State::kFixed) fix_streaks.fixed.push_back(&streak);
    if (streak.state == FailureStreak::State::kOpen &&
        !context.timeline.lanes[streak.first_failure->lane].retired) {
      fix_streaks.open.push_back(&streak);
    }
  }
  DeduplicateFixesByCommit(fix_streaks.fixed);
  std::erase_if(fix_streaks.fixed, [](const FailureStreak* streak) {
    return streak->ending_pass->period == Period::kEarlier;
  });
  std::ranges::sort(fix_streaks.open, {}, [](const FailureStreak* streak) {
    return std::pair(streak->test, streak->first_failure);
  });
  fix_streaks.open.erase(std::ranges::unique(fix_streaks.open, {}, &FailureStreak::test).begin(),
                         fix_streaks.open.end());
  return fix_streaks;
}

void MeasureTimeToFix(const FixStreaks& fix_streaks, DeliveryMetrics& metrics) {
  std::vector<Millis> current, previous;
  for (const FailureStreak* streak : fix_streaks.fixed) {
    (streak->ending_pass->period == Period::kCurrent ? current : previous)
        .push_back(GetTimeToFix(*streak));
  }
  metrics.fixes = std::ssize(current);
  metrics.median_fix_s = ComputeMedianSeconds(std::move(current));
  metrics.prev_median_fix_s = ComputeMedianSeconds(std::move(previous));
  metrics.open_failures = std::ssize(fix_streaks.open);
}

void ListFixesAndOpenFailures(const Context& context, const FixStreaks& fix_streaks,
                              Delivery& delivery) {
  for (const FailureStreak* streak : fix_streaks.fixed) {
    if (streak->ending_pass->period != Period::kCurrent) continue;
    delivery.fixed_tests.push_back({context.GetTestRef(streak->test),
                                    streak->first_failure->run->environment,
                                    streak->first_failure->start(), streak->ending_pass->start(),
                                    streak->first_failure->run->id, streak->ending_pass->run->id});
  }
  std::ranges::sort(delivery.fixed_tests, [](const FixedFailure& a, const FixedFailure& b) {
    const Millis duration_difference = (a.fixed_at - a.since) - (b.fixed_at - b.since);
    if (duration_difference != Millis(0)) return duration_difference > Millis(0);
    return std::tie(a.test, a.fixed_at, a.environment) <
           std::tie(b.test, b.fixed_at, b.environment);
  });

  for (const FailureStreak* streak : fix_streaks.open) {
    const Millis age = context.query().until - streak->first_failure->start();
    ++delivery.open_by_age[GetAgeBucketIndex(age)].count;
    delivery.oldest_open.push_back(
        {.test = context.GetTestRef(streak->test),
         .environment = streak->first_failure->run->environment,
         .since = streak->first_failure->start(),
         .age = age,
         .bucket_index = GetAgeBucketIndex(age),
         .runs = streak->failure_count,
         .first_run = streak->first_failure->run->id,
         .last_run = streak->last_failure->run->id,
         .message = streak->last_failure->results->GetFailureMessage(streak->test)->text});
  }
  std::ranges::sort(delivery.oldest_open, [](const OpenFailure& a, const OpenFailure& b) {
    return std::tie(a.since, a.test) < std::tie(b.since, b.test);
  });
}

}  // namespace testscope::analysis
