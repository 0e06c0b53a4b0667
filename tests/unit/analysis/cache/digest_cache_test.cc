#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>

#include "core/table_history.h"

namespace testscope::analysis {
namespace {

TEST(DigestCache, ReadsOnlyChangedRuns) {
  TableHistory history{{4, "P - P"}, {3, "P - P"}};
  const auto count_reads = [&] {
    history.AnalyzeRuns();
    return history.read_count.exchange(0);
  };
  EXPECT_EQ(count_reads(), 2);
  EXPECT_EQ(count_reads(), 0);
  testscope::Run& added_run = history.AddRun({2, "- F P"});
  EXPECT_EQ(count_reads(), 1);
  added_run.updated_at += Millis(1);
  EXPECT_EQ(count_reads(), 1);
  history.test_catalog.SetLinks(
      {{history.GetColumnFingerprint(0), history.GetColumnFingerprint(1)}});
  EXPECT_EQ(count_reads(), 1);
  history.test_catalog.SetLinks({});
  EXPECT_EQ(count_reads(), 1);
  EXPECT_THAT(GetTestNames(history.AnalyzeRuns().still_failing), testing::ElementsAre("beta"));
}

TEST(DigestCache, KeepsEvictedDigestsValidForReaders) {
  TableHistory history;
  testscope::Run& run = history.AddRun({1, "F:boom"});
  auto cache = std::make_unique<DigestCache>(1 << 20);
  const Digests first = cache->Load(history, history.runs()).value();
  run.updated_at += Millis(1);
  const Digests second = cache->Load(history, history.runs()).value();
  cache.reset();
  ASSERT_NE(first.by_run_index, second.by_run_index);
  for (const Digests* digests : {&first, &second}) {
    EXPECT_EQ(digests->by_run_index.at(0)->GetFailureMessage(TestId{1})->text, "boom");
  }
}

TEST(Digest, UsesWorstVerdictOfMergedTests) {
  TableHistory history{{1, "P P F:boom"}};
  history.test_catalog.SetLinks(
      {{history.GetColumnFingerprint(0), history.GetColumnFingerprint(2), LinkKind::kMerged}});
  const Report report = history.AnalyzeRuns();
  EXPECT_EQ(report.hygiene.tests, 2);
  EXPECT_EQ(report.still_failing.at(0).detail, "boom");
}

}  // namespace
}  // namespace testscope::analysis
