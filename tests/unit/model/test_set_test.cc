#include "model/test_set.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <iterator>
#include <random>
#include <set>
#include <utility>

namespace testscope {
namespace {

std::vector<TestId> ToIdVector(const TestSet& set) {
  std::vector<TestId> tests;
  for (const TestId test : set) tests.push_back(test);
  return tests;
}

TEST(TestSet, MatchesStdSetBehavior) {
  std::mt19937 rng(1);
  for (int round = 0; round < 300; ++round) {
    const auto make_random_sets = [&] {
      std::vector<TestId> tests(rng() % 80);
      const uint32_t range = 1 + rng() % (round % 2 == 0 ? 2000 : 20'000);
      for (TestId& test : tests) test = static_cast<TestId>(rng() % range);
      return std::pair(TestSet::FromIds(tests), std::set(tests.begin(), tests.end()));
    };
    const auto [a, reference_a] = make_random_sets();
    const auto [b, reference_b] = make_random_sets();
    std::vector<TestId> expected_union, expected_intersection, expected_difference;
    std::ranges::set_union(reference_a, reference_b, std::back_inserter(expected_union));
    std::ranges::set_intersection(reference_a, reference_b,
                                  std::back_inserter(expected_intersection));
    std::ranges::set_difference(reference_a, reference_b, std::back_inserter(expected_difference));
    ASSERT_EQ(ToIdVector(a | b), expected_union);
    ASSERT_EQ(ToIdVector(a & b), expected_intersection);
    ASSERT_EQ(ToIdVector(a - b), expected_difference);
    ASSERT_EQ(a.Includes(b), expected_intersection.size() == reference_b.size());
    ASSERT_TRUE(a.Includes(a & b));
    ASSERT_EQ(a.Intersects(b), !expected_intersection.empty());
    ASSERT_FALSE((a - b).Intersects(b));
    ASSERT_EQ(a.size(), reference_a.size());
    for (const TestId test : expected_union)
      ASSERT_EQ(a.Contains(test), reference_a.contains(test));
  }
}

}  // namespace
}  // namespace testscope
