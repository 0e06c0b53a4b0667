#include "export/referenced_ids.h"

#include <gmock/gmock.h>

#include "api/types/report.h"

namespace testscope::site {
namespace {

TEST(ReferencedIdsTest, CollectsPrimaryIdsOnceInResponseOrder) {
  api::Report report;
  report.still_failing = {{{TestId{9}}, "", 0, RunId{30}}, {{TestId{4}}, "", 0, std::nullopt}};
  api::FlakyTest& flaky_test = report.flaky.emplace_back();
  flaky_test.test_id = TestId{9};
  flaky_test.run_id = RunId{20};
  flaky_test.history_run_ids = {RunId{1}, RunId{2}};
  api::RepeatedError& nested_row = report.patterns.repeated_errors.emplace_back();
  nested_row.test_id = TestId{6};
  nested_row.run_id = RunId{10};

  ReferencedIds referenced;
  referenced.Collect(report);
  EXPECT_THAT(referenced.tests.ids(), testing::ElementsAre(TestId{9}, TestId{4}, TestId{6}));
  EXPECT_THAT(referenced.runs.ids(), testing::ElementsAre(RunId{30}, RunId{20}, RunId{10}));
}

}  // namespace
}  // namespace testscope::site
