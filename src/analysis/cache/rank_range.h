#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace testscope::analysis {

// Stores a few consecutive values of a sorted sample list without storing the list. It is updated
// as samples are added and removed, and provides the value at a rank as long as that rank stays
// within the range.
struct RankRange {
  static constexpr size_t kCapacity = 13;

  uint32_t first_rank = 0;  // The rank of values[0].
  uint16_t size = 0;        // 0 with a non-empty list means that the range must be recomputed.
  std::array<uint16_t, kCapacity> values{};

  bool ContainsRank(size_t rank) const { return rank - first_rank < size; }
  uint16_t GetValue(size_t rank) const { return values[rank - first_rank]; }

  // Adds `sample` to a list of `sample_count` samples. A full range drops the end that is farther
  // from `center_rank`.
  void AddSample(uint16_t sample, size_t sample_count, size_t center_rank) {
    if (sample_count == 0) first_rank = 0;
    if (size == 0 && sample_count > 0) return;
    if (size > 0 && sample < values[0] && first_rank > 0) {
      ++first_rank;
    } else if (first_rank + size == sample_count || sample <= values[size - 1]) {
      InsertSample(sample, center_rank);
    }
  }

  // Removes `sample`, which must be in the list.
  void RemoveSample(uint16_t sample) {
    if (size == 0 || sample > values[size - 1]) return;
    if (sample < values[0]) {
      --first_rank;
    } else {
      uint16_t* const end = values.data() + size--;
      std::shift_left(std::lower_bound(values.data(), end, sample), end, 1);
    }
  }

 private:
  void InsertSample(uint16_t sample, size_t center_rank) {
    std::array<uint16_t, kCapacity + 1> merged{};
    std::merge(values.data(), values.data() + size, &sample, &sample + 1, merged.data());
    const bool drop_lowest = size == kCapacity && center_rank > first_rank + kCapacity / 2;
    first_rank += drop_lowest;
    size += size < kCapacity;
    std::copy_n(merged.data() + drop_lowest, size, values.data());
  }
};

}  // namespace testscope::analysis
