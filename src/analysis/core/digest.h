#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "model/history.h"
#include "model/test_set.h"

namespace testscope::analysis {

struct FailureMessage {
  std::string text;
  std::string signature;
  uint64_t signature_hash = 0;
};

FailureMessage MakeFailureMessage(std::string text);

// The record of a test that failed, or that passed on a retry.
struct FailureRecord {
  TestId test{};
  uint32_t failed_attempts = 0;
  uint32_t retry_ms = 0;
  uint32_t duration_ms = 0;
  std::shared_ptr<const FailureMessage> message;  // Never null.
};

struct LongDuration {
  TestId test{};
  uint32_t ms = 0;
};

// A compact form of one run's results that holds all data the metrics need, in slightly more than
// two bytes per result. A test with merged fingerprints has the worst of their verdicts.
struct RunDigest : std::enable_shared_from_this<RunDigest> {
  static constexpr uint16_t kLongDurationMs = UINT16_MAX;
  static constexpr size_t kWordsPerRank = 32;

  TestSet passed;  // Includes tests that passed on a retry.
  TestSet skipped;
  TestSet failed;
  std::vector<FailureRecord> failures;  // Sorted by test id, as are the next three members.
  std::vector<FailureRecord> retry_passes;
  // One per test of `passed`. kLongDurationMs means that the value is in `long_durations`.
  std::vector<uint16_t> durations_ms;
  std::vector<LongDuration> long_durations;
  // Element i is the number of tests in the first (i + 1) * kWordsPerRank words of `passed`.
  std::vector<uint32_t> pass_ranks;
  // The run's fingerprints that are not the oldest fingerprint of their test.
  TestSet linked_fingerprints;
  size_t test_count = 0;
  uint64_t test_set_hash = 0;  // Hash of tests(); most runs share it with many other runs.
  size_t memory_bytes = 0;     // Approximate size of this digest.

  TestSet tests() const { return passed | (skipped | failed); }
  TestSet GetTestsWithFailedAttempts()
      const;  // Returns failed tests and tests that passed on a retry.
  bool HasTest(TestId test) const;
  // Returns the subset of `tests` that is present in the run.
  TestSet FilterPresentTests(const TestSet& tests) const;
  // Calls `visit(test, duration_ms)` for each test of `tests` that passed, in ascending id order.
  template <class Visitor>
  void VisitPasses(const TestSet& tests, Visitor visit) const;

  // The next three methods require that `test` is present in the run.
  Verdict GetVerdict(TestId test) const;
  // Returns null if `test` was skipped or passed without a retry.
  const FailureMessage* GetFailureMessage(TestId test) const;
  Millis GetDuration(TestId test) const;  // Returns 0 if `test` was skipped.
};

template <class Visitor>
void RunDigest::VisitPasses(const TestSet& tests, Visitor visit) const {
  if (tests.empty()) return;
  auto filter_word = tests.words().begin();
  const std::span<const TestSet::Word> words = passed.words();
  const size_t skipped_rank_count = std::min<size_t>(
      pass_ranks.size(),
      (std::ranges::lower_bound(words, filter_word->index, {}, &TestSet::Word::index) -
       words.begin()) /
          kWordsPerRank);
  size_t rank = skipped_rank_count > 0 ? pass_ranks[skipped_rank_count - 1] : 0;
  for (const TestSet::Word& word : words.subspan(skipped_rank_count * kWordsPerRank)) {
    while (filter_word != tests.words().end() && filter_word->index < word.index) ++filter_word;
    if (filter_word == tests.words().end()) return;
    const uint64_t filter_bits = filter_word->index == word.index ? filter_word->bits : 0;
    const uint16_t* duration = durations_ms.data() + rank;
    for (uint64_t bits = word.bits; (bits & filter_bits) != 0; bits &= bits - 1, ++duration) {
      const TestId test{word.index * TestSet::kWordBits + std::countr_zero(bits)};
      if ((filter_bits & TestSet::GetBitMask(test)) == 0) continue;
      visit(test,
            *duration < kLongDurationMs
                ? *duration
                : std::ranges::lower_bound(long_durations, test, {}, &LongDuration::test)->ms);
    }
    rank += word.size();
  }
}

// Builds the digests of the runs of one History. Not thread-safe.
class DigestReader {
 public:
  explicit DigestReader(const History& history);

  Result<RunDigest> ReadDigest(const Run& run);
  RunDigest BuildDigest(const Results& results);

 private:
  struct Row {
    TestId test;
    uint32_t index;  // Index into the Results columns.
  };

  class Builder;

  // Returns the rows whose fingerprint is not the oldest of their test, sorted by index.
  std::vector<Row> FindLinkedRows(const Results& results) const;

  const History& history_;
  std::vector<FingerprintId> linked_fingerprints_;  // Sorted.
  Results results_;
  std::vector<uint64_t> hash_input_;
  absl::flat_hash_map<std::string, std::shared_ptr<const FailureMessage>> messages_;
};

}  // namespace testscope::analysis
