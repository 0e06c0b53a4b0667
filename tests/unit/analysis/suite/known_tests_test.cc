#include <gtest/gtest.h>

#include "core/table_history.h"

namespace testscope::analysis {
namespace {

TEST(KnownTests, CountsEachTestOnceUntilItExpires) {
  TableHistory history{{40, "P*100"},
                       {20, "P*30"},
                       {19, "-*20 P*30"},
                       {5, "P*30"},  // Only 50 tests are still known at this time.
                       {4, "P*45"}};
  DigestCache cache(0);
  const Timeline timeline = MakeTimeline(history, MakeLast30DaysQuery(kNow), cache).value();
  std::vector<bool> partial_flags;
  for (const Entry& entry : timeline.entries) partial_flags.push_back(entry.partial);
  EXPECT_EQ(partial_flags, (std::vector<bool>{false, true, true, true, false}));
}

}  // namespace
}  // namespace testscope::analysis
