#include <gtest/gtest.h>

#include "core/table_history.h"

namespace testscope::analysis {
namespace {

TEST(Lanes, PassedRunClearsCrashWithoutEnvironmentInSameStage) {
  const auto get_failing_percent = [](const char* crashed_stage) {
    TableHistory history{
        {.days_ago = 8, .verdicts = "P", .environment = "browser=a", .stages = {{"e2e"}}},
        {.days_ago = 5, .status = RunStatus::kFailed, .stages = {{crashed_stage}}},
        {.days_ago = 4.3, .verdicts = "P", .environment = "browser=a", .stages = {{"e2e"}}}};
    return history.AnalyzeRuns().delivery.red_pct.value();
  };
  EXPECT_NEAR(get_failing_percent("e2e"), 10, 0.01);
  EXPECT_NEAR(get_failing_percent("lint"), 500.0 / 7, 0.1);
}

}  // namespace
}  // namespace testscope::analysis
