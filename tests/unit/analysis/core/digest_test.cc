#include "analysis/core/digest.h"

#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <random>

#include "core/table_history.h"

namespace testscope::analysis {
namespace {

// Returns results for most of the fingerprints below `id_limit`. One in `rarity` is absent, one did
// not simply pass, and one has a long duration.
Results MakeRandomResults(std::mt19937& rng, uint32_t id_limit, uint32_t rarity) {
  Results results;
  for (uint32_t id = 1; id < id_limit; ++id) {
    if (rng() % rarity == 0) continue;
    const auto verdict = rng() % rarity == 0 ? static_cast<Verdict>(rng() % 4) : Verdict::kPassed;
    if (verdict >= Verdict::kFlaky) {
      results.failure_details.push_back(
          {static_cast<uint32_t>(results.size()), 1, Millis(0), std::to_string(id)});
    }
    results.fingerprint.push_back(FingerprintId{id});
    results.verdict.push_back(verdict);
    results.duration_ms.push_back(rng() % rarity == 0 ? 65'533 + rng() % 5 : rng() % 60'000);
  }
  return results;
}

TEST(Digest, KeepsFirstWorstResultOfEachTest) {
  constexpr uint32_t kIdLimit = 300;
  std::mt19937 rng(1);
  TableHistory history;
  history.GetColumnFingerprint(kIdLimit - 2);
  for (int round = 0; round < 200; ++round) {
    std::vector<uint32_t> ids(kIdLimit - 1);
    std::ranges::iota(ids, 1);
    std::ranges::shuffle(ids, rng);
    const size_t link_count = round % 5 == 0 ? 0 : rng() % (kIdLimit / 2);
    std::vector<Link> links;
    for (size_t index = 1; index <= link_count; ++index)
      links.push_back({FingerprintId{ids[rng() % index]}, FingerprintId{ids[index]}});
    if (round % 2 == 0) {
      for (size_t index = 0; index < links.size(); ++index)
        links[index].previous = FingerprintId{ids[ids.size() - 1 - index]};
    }
    history.test_catalog.SetLinks(links);
    const Results results = MakeRandomResults(rng, kIdLimit, 2 + rng() % 100);

    std::map<TestId, size_t> expected_rows;
    size_t linked_count = 0;
    for (size_t index = 0; index < results.size(); ++index) {
      const TestId test = history.catalog().test_of(results.fingerprint[index]);
      linked_count += ToUnderlying(test) != ToUnderlying(results.fingerprint[index]) ? 1 : 0;
      size_t& row = expected_rows.try_emplace(test, index).first->second;
      if (results.verdict[index] > results.verdict[row]) row = index;
    }
    const RunDigest digest = DigestReader(history).BuildDigest(results);
    ASSERT_EQ(digest.test_count, expected_rows.size());
    ASSERT_EQ(digest.tests().size(), expected_rows.size());
    ASSERT_EQ(digest.linked_fingerprints.size(), linked_count);
    for (const auto& [test, row] : expected_rows) {
      const Verdict verdict = results.verdict[row];
      ASSERT_TRUE(digest.HasTest(test));
      ASSERT_EQ(digest.GetVerdict(test), verdict);
      ASSERT_EQ(digest.GetDuration(test),
                Millis(verdict == Verdict::kSkipped ? 0 : results.duration_ms[row]));
      if (verdict >= Verdict::kFlaky) {
        ASSERT_EQ(digest.GetFailureMessage(test)->text, results.FindFailureDetails(row)->message);
      }
    }
  }
}

TEST(Digest, FindsDurationsInLargeRun) {
  constexpr uint32_t kIdLimit = 3 * RunDigest::kWordsPerRank * TestSet::kWordBits + 1;
  std::mt19937 rng(1);
  TableHistory history;
  history.GetColumnFingerprint(kIdLimit - 2);
  for (const uint32_t rarity : {2, 50, 5000}) {
    const Results results = MakeRandomResults(rng, kIdLimit, rarity);
    const RunDigest digest = DigestReader(history).BuildDigest(results);
    for (size_t row = 0; row < results.size(); ++row) {
      ASSERT_EQ(digest.GetDuration(TestId{ToUnderlying(results.fingerprint[row])}),
                Millis(results.verdict[row] == Verdict::kSkipped ? 0 : results.duration_ms[row]));
    }
    digest.VisitPasses(TestSet::FromIds({TestId{2 * kIdLimit}}),
                       [](TestId, uint32_t) { ADD_FAILURE(); });
  }
}

TEST(Digest, HashesTestsRegardlessOfVerdicts) {
  TableHistory history{{3, "P*100"}, {2, "P*60 S*10 F R P*28"}, {1, "P*64 - P*35"}};
  DigestReader reader(history);
  const auto get_hash = [&](size_t index) {
    return reader.ReadDigest(*history.runs()[index]).value().test_set_hash;
  };
  EXPECT_EQ(get_hash(0), get_hash(1));
  EXPECT_NE(get_hash(0), get_hash(2));
}

}  // namespace
}  // namespace testscope::analysis
