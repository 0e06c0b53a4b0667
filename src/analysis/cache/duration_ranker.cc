#include "analysis/cache/duration_ranker.h"

#include <algorithm>
#include <cstring>

#include "analysis/core/prefetch.h"
#include "analysis/duration/timings.h"
#include "base/parallel.h"

namespace testscope::analysis {
namespace {

// Tests are ranked in groups of consecutive ids, with one column for each test. Consecutive
// histogram updates then belong to different tests and do not wait for each other.
constexpr size_t kColumnCount = 8;
constexpr size_t kGroupsPerWord = TestSet::kWordBits / kColumnCount;
constexpr size_t kBucketsPerBlock = 8;

// One run's durations for one group. A test that did not pass has kLongDurationMs, which sorts last
// and therefore changes no rank of its other durations.
using DurationRow = uint16_t __attribute__((vector_size(kColumnCount * sizeof(uint16_t))));

// The rows of one group for one list of runs.
struct DurationTable {
  DurationRow* begin = nullptr;
  DurationRow* end = nullptr;
  std::array<uint32_t, kColumnCount> absent_counts{};

  std::span<const DurationRow> rows() const { return {begin, end}; }
  uint32_t CountSamples(size_t column) const { return (end - begin) - absent_counts[column]; }

  // Adds a row for the columns in `column_mask`, and returns the end of their `durations_ms`.
  const uint16_t* AppendRow(uint8_t column_mask, const uint16_t* durations_ms) {
    if (column_mask == 0) return durations_ms;
    DurationRow& row = *end++;
    if (column_mask == UINT8_MAX) {
      std::memcpy(&row, durations_ms, sizeof(row));
      return durations_ms + kColumnCount;
    }
    for (size_t column = 0; column < kColumnCount; ++column) {
      const bool is_present = (column_mask >> column & 1) != 0;
      row[column] = is_present ? *durations_ms++ : RunDigest::kLongDurationMs;
      absent_counts[column] += is_present ? 0 : 1;
    }
    return durations_ms;
  }
};

RankRange MakeRangeAround(size_t rank, size_t count) {
  const size_t size = std::min(count, RankRange::kCapacity);
  const size_t first = std::min(rank - std::min(rank, size / 2), count - size);
  return {static_cast<uint32_t>(first), static_cast<uint16_t>(size)};
}

// Returns the ranges for `count` samples, without their values.
RankedDurations MakeRankRanges(uint32_t count) {
  const TimingQuantiles ranks = GetQuantileRanks(count);
  return {count, MakeRangeAround(ranks[1], count), MakeRangeAround(ranks[2], count)};
}

// Returns the order statistics of the first `count` of `sorted_samples`.
RankedDurations RankSortedSamples(uint32_t count, std::span<const uint16_t> sorted_samples) {
  if (count == 0) return {};
  RankedDurations ranked = MakeRankRanges(count);
  for (RankRange* range : {&ranked.median_range, &ranked.p95_range})
    std::copy_n(&sorted_samples[range->first_rank], range->size, range->values.data());
  return ranked;
}

// The histogram of one test has a bucket for each duration from `min_ms` on. The bucket of `cap_ms`
// holds the values that are kLongDurationMs.
struct HistogramRange {
  uint16_t min_ms, cap_ms;

  uint16_t GetDuration(size_t bucket) const {
    return min_ms + bucket < cap_ms ? min_ms + bucket : RunDigest::kLongDurationMs;
  }
};

// Returns the order statistics of the `count` lowest samples of the histogram `get_count(bucket)`,
// which must have a whole number of blocks.
template <class CountGetter>
RankedDurations RankHistogram(uint32_t count, HistogramRange histogram, CountGetter get_count) {
  if (count == 0) return {};
  const auto sum_block = [&](size_t first_bucket) {
    uint32_t sum = 0;
    for (size_t i = 0; i < kBucketsPerBlock; ++i) sum += get_count(first_bucket + i);
    return sum;
  };
  RankedDurations ranked = MakeRankRanges(count);
  size_t first_bucket = 0;
  uint32_t lower_count = 0;  // The number of samples before `first_bucket`.
  for (RankRange* range : {&ranked.median_range, &ranked.p95_range}) {
    for (uint32_t sum = 0; lower_count + (sum = sum_block(first_bucket)) <= range->first_rank;
         first_bucket += kBucketsPerBlock) {
      lower_count += sum;
    }
    // Each bucket overwrites all remaining values, which avoids a branch on its count.
    constexpr size_t kFillCount = 16;
    static_assert(kFillCount >= RankRange::kCapacity);
    std::array<uint16_t, 2 * kFillCount> values{};
    int64_t value_count = int64_t{lower_count} - range->first_rank;
    for (size_t block = first_bucket; value_count < range->size; block += kBucketsPerBlock) {
      if (sum_block(block) == 0) continue;
      for (size_t bucket = block; bucket < block + kBucketsPerBlock; ++bucket) {
        std::fill_n(&values[std::clamp<int64_t>(value_count, 0, kFillCount)], kFillCount,
                    histogram.GetDuration(bucket));
        value_count += get_count(bucket);
      }
    }
    std::copy_n(values.data(), RankRange::kCapacity, range->values.data());
  }
  return ranked;
}

// Ranks the tests of one group with a histogram for each, or by sorting if that would be sparse.
class GroupRanker {
 public:
  explicit GroupRanker(const RankingRequest& request) : outputs_(request.outputs) {}

  void RankGroup(const DurationTable& first, const DurationTable& second, size_t first_test) {
    const auto [min_ms, max_ms] = FindBounds(first, second);
    DurationRow cap_ms = max_ms;
    std::array<size_t, kColumnCount + 1> offsets{};
    for (size_t column = 0; column < kColumnCount; ++column) {
      constexpr size_t kMaxBucketsPerSample = 32;
      const size_t sample_count = first.CountSamples(column) + second.CountSamples(column);
      if (size_t{max_ms[column]} - min_ms[column] > sample_count * kMaxBucketsPerSample)
        cap_ms[column] = min_ms[column];
      const size_t block_count = (size_t{cap_ms[column]} - min_ms[column]) / kBucketsPerBlock + 1;
      offsets[column + 1] = offsets[column] + block_count * kBucketsPerBlock;
    }
    const bool has_second_list = !outputs_[1].empty();
    counts_.assign(offsets.back() * (has_second_list ? 2 : 1), 0);
    uint32_t* const first_counts = counts_.data();
    uint32_t* const second_counts = first_counts + offsets.back();
    CountSamples(first.rows(), min_ms, cap_ms, offsets, first_counts);
    if (has_second_list) CountSamples(second.rows(), min_ms, cap_ms, offsets, second_counts);

    for (size_t column = 0; column < kColumnCount; ++column) {
      const size_t test = first_test + column;
      if (cap_ms[column] != max_ms[column]) {
        RankBySorting(first, second, column, test);
        continue;
      }
      const HistogramRange range{min_ms[column], cap_ms[column]};
      const auto rank_list = [&](const DurationTable& table, const uint32_t* counts) {
        return RankHistogram(table.CountSamples(column), range,
                             [counts](size_t bucket) { return counts[bucket]; });
      };
      const uint32_t* const first_histogram = first_counts + offsets[column];
      outputs_[0][test] = rank_list(first, first_histogram);
      if (!has_second_list) continue;
      const uint32_t* const second_histogram = second_counts + offsets[column];
      outputs_[1][test] = rank_list(second, second_histogram);
      outputs_[2][test] = RankHistogram(
          first.CountSamples(column) + second.CountSamples(column), range,
          [&](size_t bucket) { return first_histogram[bucket] + second_histogram[bucket]; });
    }
  }

 private:
  struct Bounds {
    DurationRow min_ms;
    DurationRow max_ms;  // Above every duration that is below kLongDurationMs; at least `min_ms`.
  };

  static Bounds FindBounds(const DurationTable& first, const DurationTable& second) {
    DurationRow min_ms = ~DurationRow{}, max_ms{};
    for (const DurationTable* table : {&first, &second}) {
      for (const DurationRow row : table->rows()) {
        const DurationRow successor = row + 1;  // kLongDurationMs wraps around to 0.
        min_ms = row < min_ms ? row : min_ms;
        max_ms = successor > max_ms ? successor : max_ms;
      }
    }
    return {min_ms, max_ms > min_ms ? max_ms : min_ms};
  }

  static void CountSamples(std::span<const DurationRow> rows, DurationRow min_ms,
                           DurationRow cap_ms, std::span<const size_t> offsets, uint32_t* counts) {
    std::array<uint32_t*, kColumnCount> histograms{};
    for (size_t column = 0; column < kColumnCount; ++column)
      histograms[column] = counts + offsets[column];
    for (const DurationRow row : rows) {
      const DurationRow buckets = (row < cap_ms ? row : cap_ms) - min_ms;
#pragma GCC unroll 8
      for (size_t column = 0; column < kColumnCount; ++column)
        ++histograms[column][buckets[column]];
    }
  }

  void RankBySorting(const DurationTable& first, const DurationTable& second, size_t column,
                     size_t test) {
    const auto rank_list = [&](const DurationTable& table, std::vector<uint16_t>& samples) {
      samples.clear();
      for (const DurationRow& row : table.rows()) samples.push_back(row[column]);
      std::ranges::sort(samples);
      return RankSortedSamples(table.CountSamples(column), samples);
    };
    outputs_[0][test] = rank_list(first, samples_[0]);
    if (outputs_[1].empty()) return;
    outputs_[1][test] = rank_list(second, samples_[1]);
    samples_[2].resize(samples_[0].size() + samples_[1].size());
    std::ranges::merge(samples_[0], samples_[1], samples_[2].begin());
    outputs_[2][test] =
        RankSortedSamples(first.CountSamples(column) + second.CountSamples(column), samples_[2]);
  }

  std::array<std::span<RankedDurations>, 3> outputs_;
  std::vector<uint32_t> counts_;
  std::array<std::vector<uint16_t>, 3> samples_;
};

// A position in the passed tests of one run.
struct PassCursor {
  const TestSet::Word* word;
  const TestSet::Word* end;
  const uint16_t* durations_ms;  // Those of `word`.

  // Advances to the first word whose index is at least `begin_index`. Returns true if that index is
  // below `end_index`.
  bool SeekWord(size_t begin_index, size_t end_index) {
    for (; word != end && word->index < begin_index; ++word) durations_ms += word->size();
    return word != end && word->index < end_index;
  }
};

// Copies the durations of one TestSet word at a time from all runs, and ranks them.
class WordRanker {
 public:
  explicit WordRanker(const RankingRequest& request) : group_ranker_(request) {
    for (size_t list = 0; list < cursors_.size(); ++list) {
      cursors_[list].reserve(request.runs[list].size());
      for (const RunDigest* run : request.runs[list]) {
        const std::span<const TestSet::Word> words = run->passed.words();
        cursors_[list].push_back(
            {words.data(), words.data() + words.size(), run->durations_ms.data()});
      }
    }
  }

  // Ranks the tests of `words`, which must be ascending and above those of the previous call.
  void RankWords(std::span<const uint32_t> words) {
    for (size_t list = 0; list < cursors_.size(); ++list) {
      active_cursors_[list].clear();
      for (PassCursor& cursor : cursors_[list]) {
        if (cursor.SeekWord(words.front(), words.back() + 1))
          active_cursors_[list].push_back(&cursor);
      }
    }
    for (const uint32_t word : words) {
      const Tables first = CopyDurations(active_cursors_[0], word, rows_[0]);
      const Tables second = CopyDurations(active_cursors_[1], word, rows_[1]);
      for (size_t group = 0; group < kGroupsPerWord; ++group) {
        group_ranker_.RankGroup(first[group], second[group],
                                (word * kGroupsPerWord + group) * kColumnCount);
      }
    }
  }

 private:
  using Tables = std::array<DurationTable, kGroupsPerWord>;

  static Tables CopyDurations(std::span<PassCursor* const> cursors, size_t word,
                              std::vector<DurationRow>& rows) {
    // A stride of an odd number of cache lines avoids cache set conflicts between the tables.
    const size_t stride = ((cursors.size() / 4 + 1) | 1) * 4;
    rows.resize(std::max(rows.size(), stride * kGroupsPerWord));
    Tables tables;
    for (size_t group = 0; group < kGroupsPerWord; ++group)
      tables[group].begin = tables[group].end = &rows[group * stride];
    for (size_t index = 0; index < cursors.size(); ++index) {
      const PassCursor& later_cursor = *GetElementAhead(cursors, index, 12);
      __builtin_prefetch(later_cursor.word);
      PrefetchBytes(later_cursor.durations_ms, TestSet::kWordBits * sizeof(uint16_t) + 1);
      PassCursor& cursor = *cursors[index];
      if (!cursor.SeekWord(word, word + 1)) continue;
      const uint16_t* durations_ms = cursor.durations_ms;
      uint64_t passed = (cursor.word++)->bits;
      for (DurationTable& table : tables) {
        durations_ms = table.AppendRow(static_cast<uint8_t>(passed), durations_ms);
        passed >>= kColumnCount;
      }
      cursor.durations_ms = durations_ms;
    }
    return tables;
  }

  GroupRanker group_ranker_;
  // Each array has an element for each list of runs.
  std::array<std::vector<PassCursor>, 2> cursors_;
  std::array<std::vector<PassCursor*>, 2> active_cursors_;  // Those with any of the current words.
  std::array<std::vector<DurationRow>, 2> rows_;
};

}  // namespace

void RankDurations(const RankingRequest& request, const std::vector<bool>& selected_words) {
  constexpr size_t kMaxTaskCount = 32;
  std::vector<uint32_t> words;
  for (uint32_t word = 0; word < selected_words.size(); ++word) {
    if (selected_words[word]) words.push_back(word);
  }
  if (words.empty()) return;
  const size_t task_count = std::min(words.size(), kMaxTaskCount);
  const size_t max_sample_count =
      words.size() * TestSet::kWordBits * (request.runs[0].size() + request.runs[1].size());
  RunInParallel(task_count, max_sample_count, [&](TaskCounter& tasks) {
    WordRanker ranker(request);
    while (const auto task = tasks.ClaimNext()) {
      ranker.RankWords({words.data() + words.size() * *task / task_count,
                        words.data() + words.size() * (*task + 1) / task_count});
    }
  });
}

}  // namespace testscope::analysis
