#include "analysis/core/digest.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "analysis/failures/signature.h"
#include "base/hash.h"

namespace testscope::analysis {
namespace {

constexpr size_t kMaxInternedMessages = 1 << 16;

const FailureRecord* FindFailureRecord(const std::vector<FailureRecord>& records, TestId test) {
  const auto record = std::ranges::lower_bound(records, test, {}, &FailureRecord::test);
  return record != records.end() && record->test == test ? &*record : nullptr;
}

// Returns the number of rows from `begin` on, and before `end`, that passed without a retry and
// have consecutive fingerprint ids.
size_t CountConsecutivePasses(const Results& results, size_t begin, size_t end) {
  constexpr size_t kBlockSize = sizeof(uint64_t);
  constexpr uint64_t kPassedBlock = UINT64_MAX / UINT8_MAX * ToUnderlying(Verdict::kPassed);
  const Verdict* verdicts = &results.verdict[begin];
  const FingerprintId* ids = &results.fingerprint[begin];
  const auto has_no_gap_until = [&](size_t offset) {
    return ToUnderlying(ids[offset]) - ToUnderlying(ids[0]) == offset;
  };
  size_t count = 0;
  for (uint64_t block = 0; begin + count + kBlockSize <= end; count += kBlockSize) {
    std::memcpy(&block, verdicts + count, kBlockSize);
    if (block != kPassedBlock || !has_no_gap_until(count + kBlockSize - 1)) break;
  }
  while (begin + count < end && verdicts[count] == Verdict::kPassed && has_no_gap_until(count))
    ++count;
  return count;
}

}  // namespace

FailureMessage MakeFailureMessage(std::string text) {
  std::string signature = ComputeSignature(text);
  const uint64_t signature_hash = ComputeHash64(signature);
  return {std::move(text), std::move(signature), signature_hash};
}

TestSet RunDigest::GetTestsWithFailedAttempts() const {
  TestSet retried;
  for (const FailureRecord& pass : retry_passes) retried.Append(pass.test);
  return failed | retried;
}

bool RunDigest::HasTest(TestId test) const {
  return passed.Contains(test) || failed.Contains(test) || skipped.Contains(test);
}

TestSet RunDigest::FilterPresentTests(const TestSet& tests) const {
  return (tests & passed) | ((tests & failed) | (tests & skipped));
}

Verdict RunDigest::GetVerdict(TestId test) const {
  if (failed.Contains(test)) return Verdict::kFailed;
  if (skipped.Contains(test)) return Verdict::kSkipped;
  return FindFailureRecord(retry_passes, test) != nullptr ? Verdict::kFlaky : Verdict::kPassed;
}

const FailureMessage* RunDigest::GetFailureMessage(TestId test) const {
  const FailureRecord* record =
      FindFailureRecord(failed.Contains(test) ? failures : retry_passes, test);
  return record != nullptr ? record->message.get() : nullptr;
}

Millis RunDigest::GetDuration(TestId test) const {
  if (const FailureRecord* failure = FindFailureRecord(failures, test))
    return Millis(failure->duration_ms);
  Millis duration{};
  VisitPasses(TestSet::FromIds({test}), [&](TestId, uint32_t ms) { duration = Millis(ms); });
  return duration;
}

// Builds one digest from rows that are appended in ascending order of their tests.
class DigestReader::Builder {
 public:
  Builder(DigestReader& reader, const Results& results, RunDigest& digest)
      : reader_(reader), results_(results), digest_(digest) {
    reader_.hash_input_.clear();
    digest_.durations_ms.resize(results.size());
  }

  // Appends the rows in [begin, end), whose fingerprint ids must be their test ids.
  void AppendUnlinkedRows(size_t begin, size_t end) {
    while (begin < end) {
      const Row row{TestId{ToUnderlying(results_.fingerprint[begin])},
                    static_cast<uint32_t>(begin)};
      if (const size_t pass_count = CountConsecutivePasses(results_, begin, end); pass_count > 0) {
        AppendPasses(row, pass_count);
        begin += pass_count;
      } else {
        AppendRow(row);
        ++begin;
      }
    }
  }

  void AppendRow(Row row) {
    const Verdict verdict = results_.verdict[row.index];
    if (verdict >= Verdict::kFlaky) AddFailureRecord(row);
    if (IsPass(verdict)) {
      AppendPasses(row, 1);
    } else {
      AppendTests(verdict == Verdict::kSkipped ? digest_.skipped : digest_.failed, row.test, 1);
    }
  }

  void Finish() {
    digest_.durations_ms.resize(pass_count_);
    // A copy has no spare capacity.
    for (TestSet* tests : {&digest_.passed, &digest_.skipped}) {
      if (tests->memory_bytes() > tests->words().size_bytes()) *tests = TestSet(*tests);
    }
    digest_.pass_ranks.reserve(digest_.passed.words().size() / RunDigest::kWordsPerRank);
    for (uint32_t rank = 0, word_count = 0; const TestSet::Word& word : digest_.passed.words()) {
      rank += word.size();
      if (++word_count % RunDigest::kWordsPerRank == 0) digest_.pass_ranks.push_back(rank);
    }
    const std::span<const uint64_t> hash_input = reader_.hash_input_;
    digest_.test_set_hash =
        ComputeHash64({reinterpret_cast<const char*>(hash_input.data()), hash_input.size_bytes()});
    digest_.memory_bytes +=
        sizeof(RunDigest) + digest_.passed.memory_bytes() + digest_.skipped.memory_bytes() +
        digest_.failed.memory_bytes() + digest_.linked_fingerprints.memory_bytes() +
        (digest_.failures.capacity() + digest_.retry_passes.capacity()) * sizeof(FailureRecord) +
        digest_.durations_ms.capacity() * sizeof(uint16_t) +
        digest_.pass_ranks.capacity() * sizeof(uint32_t) +
        digest_.long_durations.capacity() * sizeof(LongDuration);
  }

 private:
  // Adds `count` consecutive ids to `tests` and to the input of the hash, which consists of the
  // index and the bits of each word of RunDigest::tests().
  void AppendTests(TestSet& tests, TestId first_test, size_t count) {
    std::vector<uint64_t>& hash_input = reader_.hash_input_;
    digest_.test_count += count;
    for (size_t id = ToUnderlying(first_test); count > 0;) {
      const size_t word = id / TestSet::kWordBits, first_bit = id % TestSet::kWordBits;
      const size_t bit_count = std::min(count, TestSet::kWordBits - first_bit);
      const uint64_t bits = UINT64_MAX >> (TestSet::kWordBits - bit_count) << first_bit;
      tests.AppendWord(word, bits);
      if (hash_input.empty() || hash_input[hash_input.size() - 2] != word) {
        hash_input.push_back(word);
        hash_input.push_back(0);
      }
      hash_input.back() |= bits;
      id += bit_count;
      count -= bit_count;
    }
  }

  // Appends `count` passed rows with consecutive indexes and test ids.
  void AppendPasses(Row first_row, size_t count) {
    AppendTests(digest_.passed, first_row.test, count);
    const uint32_t* input = &results_.duration_ms[first_row.index];
    uint16_t* output = &digest_.durations_ms[pass_count_];
    pass_count_ += count;
    uint32_t combined_bits = 0;
    for (size_t i = 0; i < count; ++i) {
      combined_bits |= input[i];
      output[i] = input[i];
    }
    if (combined_bits < RunDigest::kLongDurationMs) return;
    for (uint32_t i = 0; i < count; ++i) {
      if (input[i] < RunDigest::kLongDurationMs) continue;
      digest_.long_durations.push_back({TestId{ToUnderlying(first_row.test) + i}, input[i]});
      output[i] = RunDigest::kLongDurationMs;
    }
  }

  void AddFailureRecord(Row row) {
    const FailureDetails& failure_details = *results_.FindFailureDetails(row.index);
    if (reader_.messages_.size() >= kMaxInternedMessages) reader_.messages_.clear();
    std::shared_ptr<const FailureMessage>& message = reader_.messages_[failure_details.message];
    if (!message) {
      message = std::make_shared<const FailureMessage>(MakeFailureMessage(failure_details.message));
      digest_.memory_bytes +=
          sizeof(FailureMessage) + message->text.size() + message->signature.size();
    }
    const auto retry_ms = std::min<int64_t>(failure_details.retry_time.count(), UINT32_MAX);
    auto& records =
        results_.verdict[row.index] == Verdict::kFailed ? digest_.failures : digest_.retry_passes;
    records.push_back({row.test, failure_details.failed_attempts, static_cast<uint32_t>(retry_ms),
                       results_.duration_ms[row.index], message});
  }

  DigestReader& reader_;
  const Results& results_;
  RunDigest& digest_;
  size_t pass_count_ = 0;
};

DigestReader::DigestReader(const History& history) : history_(history) {
  for (const Link& link : history.catalog().links()) linked_fingerprints_.push_back(link.next);
  if (!std::ranges::is_sorted(linked_fingerprints_)) std::ranges::sort(linked_fingerprints_);
}

std::vector<DigestReader::Row> DigestReader::FindLinkedRows(const Results& results) const {
  const Catalog& catalog = history_.catalog();
  std::vector<Row> rows;
  auto linked_id = linked_fingerprints_.begin();
  auto id = results.fingerprint.begin();
  while (linked_id != linked_fingerprints_.end() && id != results.fingerprint.end()) {
    if (*linked_id < *id) {
      linked_id = std::lower_bound(linked_id, linked_fingerprints_.end(), *id);
    } else if (*id < *linked_id) {
      id = std::lower_bound(id, results.fingerprint.end(), *linked_id);
    } else {
      rows.push_back(
          {catalog.test_of(*id), static_cast<uint32_t>(id - results.fingerprint.begin())});
      ++linked_id;
      ++id;
    }
  }
  return rows;
}

Result<RunDigest> DigestReader::ReadDigest(const Run& run) {
  TRY(history_.ReadResults(run, results_));
  return BuildDigest(results_);
}

RunDigest DigestReader::BuildDigest(const Results& results) {
  RunDigest digest;
  const std::vector<Row> linked_rows = FindLinkedRows(results);
  for (const Row row : linked_rows)
    digest.linked_fingerprints.Append(TestId{ToUnderlying(results.fingerprint[row.index])});
  const auto compare_worst_first = [&](Row a, Row b) {
    if (a.test != b.test) return a.test < b.test;
    return std::pair(results.verdict[b.index], a.index) <
           std::pair(results.verdict[a.index], b.index);
  };
  std::vector<Row> worst_rows = linked_rows;
  if (!std::ranges::is_sorted(worst_rows, compare_worst_first))
    std::ranges::sort(worst_rows, compare_worst_first);
  worst_rows.erase(std::ranges::unique(worst_rows, {}, &Row::test).begin(), worst_rows.end());

  // The unlinked rows are in the order of their tests already, so the others are merged into them.
  Builder builder(*this, results, digest);
  size_t next_index = 0;
  auto next_linked_row = linked_rows.begin();
  const auto append_unlinked_rows_until = [&](size_t end) {
    for (; next_linked_row != linked_rows.end() && next_linked_row->index < end;
         ++next_linked_row) {
      builder.AppendUnlinkedRows(next_index, next_linked_row->index);
      next_index = next_linked_row->index + 1;
    }
    builder.AppendUnlinkedRows(std::exchange(next_index, end), end);
  };
  for (Row row : worst_rows) {
    const FingerprintId oldest_id{ToUnderlying(row.test)};
    if (next_index < results.size() && results.fingerprint[next_index] < oldest_id) {
      append_unlinked_rows_until(std::ranges::lower_bound(results.fingerprint, oldest_id) -
                                 results.fingerprint.begin());
    }
    if (next_index < results.size() && results.fingerprint[next_index] == oldest_id)
      row = std::min(row, Row{row.test, static_cast<uint32_t>(next_index++)}, compare_worst_first);
    builder.AppendRow(row);
  }
  append_unlinked_rows_until(results.size());
  builder.Finish();
  return digest;
}

}  // namespace testscope::analysis
