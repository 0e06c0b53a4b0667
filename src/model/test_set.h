#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "model/ids.h"

namespace testscope {

// A set of tests stored as a sparse bitset that omits zero words. Set operations process 64 tests
// per step.
class TestSet {
 public:
  static constexpr uint32_t kWordBits = 64;

  struct Word {
    uint32_t index = 0;  // Bit b represents the test id index * kWordBits + b.
    uint64_t bits = 0;

    int size() const { return bits == ~uint64_t{0} ? kWordBits : std::popcount(bits); }
  };

  // Iterates over the tests in ascending id order.
  class Iterator {
   public:
    explicit Iterator(const Word* word) : word_(word) {}

    TestId operator*() const {
      return TestId{word_->index * kWordBits + std::countr_zero(word_->bits & unvisited_)};
    }
    Iterator& operator++() {
      const uint64_t remaining_bits = word_->bits & unvisited_;
      unvisited_ = remaining_bits & (remaining_bits - 1);
      if (unvisited_ == 0) *this = Iterator(word_ + 1);
      return *this;
    }
    bool operator==(const Iterator&) const = default;

   private:
    const Word* word_;
    uint64_t unvisited_ = ~uint64_t{0};
  };

  // Creates a set from `tests`, which may be unsorted and contain duplicates.
  static TestSet FromIds(std::vector<TestId> tests);

  // Adds `test`, which must not be less than any element of the set.
  void Append(TestId test) { AppendWord(ToUnderlying(test) / kWordBits, GetBitMask(test)); }
  // Adds `bits` to the word `index`, which must not be less than the index of the last word.
  void AppendWord(uint32_t index, uint64_t bits);

  bool Contains(TestId test) const;
  bool Includes(const TestSet& other) const;
  bool Intersects(const TestSet& other) const;
  size_t size() const;
  bool empty() const { return words_.empty(); }
  std::span<const Word> words() const { return words_; }
  size_t memory_bytes() const { return words_.capacity() * sizeof(Word); }
  Iterator begin() const { return Iterator(words_.data()); }
  Iterator end() const { return Iterator(words_.data() + words_.size()); }

  static uint64_t GetBitMask(TestId test) {
    return uint64_t{1} << (ToUnderlying(test) % kWordBits);
  }

  // Adds `other` to the set. Does not allocate if `other` is already a subset.
  TestSet& operator|=(const TestSet& other);
  friend TestSet operator|(const TestSet& a, const TestSet& b);
  // Returns the intersection. The running time depends mainly on the size of the smaller set.
  friend TestSet operator&(const TestSet& a, const TestSet& b) {
    return a.words_.size() <= b.words_.size() ? a.ApplyMask(b, 0) : b.ApplyMask(a, 0);
  }
  // Returns the difference. The running time depends mainly on the size of `a`.
  friend TestSet operator-(const TestSet& a, const TestSet& b) {
    return a.ApplyMask(b, ~uint64_t{0});
  }

 private:
  TestSet ApplyMask(const TestSet& mask, uint64_t invert) const;

  std::vector<Word> words_;
};

}  // namespace testscope
