#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

#include "analysis/core/statistics.h"
#include "analysis/duration/slow_tests.h"
#include "analysis/search/test_search.h"
#include "core/table_history.h"

namespace testscope::analysis {
namespace {

// A fixture with 600 runs over two weeks and durations of widely varying variance. Expected timings
// are computed by sorting.
class RandomDurations : public testing::Test {
 protected:
  static constexpr size_t kTestCount = 70;

  RandomDurations() {
    std::mt19937 rng(2);
    for (int run = 0; run < 600; ++run) {
      std::string verdicts;
      const double days_ago = 13.9 - run / 45.;
      for (size_t test = 1; test <= kTestCount; ++test) {
        const size_t drift = test % 7 == 0 ? run : 0;
        const Millis duration((test % 3 == 0 ? 65'500 : drift) +
                              rng() % (size_t{1} << (test % 20)));
        const bool passes = test % 11 == 0 ? rng() % 150 == 0 : rng() % 10 > 0;
        verdicts += (passes ? " P@" : " F@") + std::to_string(duration.count());
        if (passes) passes_[test].emplace_back(GetTimeDaysAgo(days_ago), duration);
      }
      history_.AddRun({days_ago, verdicts});
    }
  }

  void ExpectExactTimings(const std::vector<Timing>& timings, Instant from, Instant until) {
    for (size_t test = 1; test <= kTestCount; ++test) {
      std::vector<Millis> samples;
      for (const auto& [start, duration] : passes_[test]) {
        if (from < start && start <= until) samples.push_back(duration);
      }
      ASSERT_EQ(timings[test].sample_count, samples.size()) << test;
      ASSERT_EQ(timings[test].median, ComputeMedian(samples).value_or(Millis())) << test;
      ASSERT_EQ(timings[test].p95, ComputePercentile(samples, 95).value_or(Millis())) << test;
    }
  }

  void ExpectExactTimings(const Query& query, DigestCache& cache) {
    const TestTimings timings = MeasureTestTimings(MakeTimeline(history_, query, cache).value());
    ExpectExactTimings(timings.previous, query.previous_from(), query.from);
    ExpectExactTimings(timings.current, query.from, query.until);
    ExpectExactTimings(timings.both_periods, query.previous_from(), query.until);
  }

  TableHistory history_;
  std::array<std::vector<std::pair<Instant, Millis>>, kTestCount + 1> passes_;
};

TEST_F(RandomDurations, ComputesExactTimingsWithoutCache) {
  DigestCache cache(0);
  ExpectExactTimings({GetTimeDaysAgo(7), kNow}, cache);
  EXPECT_EQ(cache.memory_bytes(), 0);
}

TEST_F(RandomDurations, ComputesExactTimingsForSlidingPeriod) {
  DigestCache cache(1 << 30);
  std::mt19937 rng(3);
  for (double days_ago = 13; days_ago > -3 && !HasFailure();
       days_ago -= (rng() % 12) / 45. - 0.04) {
    ExpectExactTimings({GetTimeDaysAgo(days_ago + 3), GetTimeDaysAgo(days_ago)}, cache);
  }
  EXPECT_GT(cache.timings()->memory_bytes(), 0);
}

TEST_F(RandomDurations, SortsTestListConsistentlyWithRecords) {
  DigestCache cache(1 << 30);
  const TestHistory test_history =
      LoadTestHistory(history_, MakeLast30DaysQuery(kNow), cache).value();
  for (const TestOrder order : {TestOrder::kByDuration, TestOrder::kByFailureCount}) {
    std::vector<Timing> timings(kTestCount + 1);
    std::vector<int64_t> keys;
    for (size_t offset = 0; offset < kTestCount; offset += 8) {
      for (const TestRecord& record : SearchTests(test_history, history_.catalog(), {},
                                                  {.order = order, .offset = offset, .limit = 8})
                                          .records) {
        keys.push_back(order == TestOrder::kByDuration ? record.timing.median.count()
                                                       : record.failure_count);
        timings[ToUnderlying(record.test)] = record.timing;
        EXPECT_EQ(record.run_count, 600);
        EXPECT_EQ(record.failure_count, 600 - record.timing.sample_count);
      }
    }
    EXPECT_TRUE(std::ranges::is_sorted(keys, std::greater()));
    ExpectExactTimings(timings, GetTimeDaysAgo(14), kNow);
  }
}

TEST(TestRecords, UsesLastPassesForTimingOfFailingTest) {
  TableHistory history{{100, "P@1 P@1"}, {60, "P@2 P@20"}, {50, "P@4 P@30"}, {1, "F P@40"}};
  DigestCache cache(0);
  const TestHistory test_history =
      LoadTestHistory(history, MakeLast30DaysQuery(kNow), cache).value();
  const std::vector<TestRecord> records =
      BuildTestRecords(test_history, CollectTests(test_history));
  EXPECT_EQ(records.at(0).timing.median, Millis(3));
  EXPECT_EQ(records.at(0).last_verdict, Verdict::kFailed);
  EXPECT_EQ(records.at(1).timing.median, Millis(40));
}

}  // namespace
}  // namespace testscope::analysis
