#include "base/lru_cache.h"

#include <gtest/gtest.h>

#include <functional>

namespace testscope {
namespace {

auto Equals(int expected) {
  return [expected](int entry) { return entry == expected; };
}

TEST(LruCache, EvictsTheEntryThatWasUsedLongestAgo) {
  LruCache<int> cache(/*max_entries=*/2);
  cache.Insert(1);
  cache.Insert(2);
  ASSERT_NE(cache.Find(Equals(1)), nullptr);
  cache.Insert(3);
  EXPECT_EQ(cache.Find(Equals(2)), nullptr);
  EXPECT_EQ(cache.Take(Equals(1)), 1);
  EXPECT_EQ(cache.Find(Equals(1)), nullptr);
}

TEST(LruCache, KeepsTheMinimumNumberOfEntriesOverBudget) {
  LruCache<int> cache;
  for (const int cost : {1, 2, 9}) cache.Insert(cost);
  EXPECT_EQ(cache.EvictToBudget(11, std::identity()), 11U);
  EXPECT_EQ(cache.EvictToBudget(5, std::identity(), /*min_entries=*/1), 9U);
  EXPECT_EQ(cache.EvictToBudget(5, std::identity()), 0U);
}

}  // namespace
}  // namespace testscope
