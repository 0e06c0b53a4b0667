#include "model/test_set.h"

#include <algorithm>

namespace testscope {
namespace {

// Returns the first word after `cursor` whose index is at least `index`. Takes constant time if the
// set has no gaps, which is the common case.
const TestSet::Word* SeekWord(const TestSet::Word* cursor, const TestSet::Word* end,
                              uint32_t index) {
  const TestSet::Word* upper_bound_word =
      cursor + std::min<ptrdiff_t>(index - cursor->index, end - cursor - 1);
  if (upper_bound_word->index <= index)
    return upper_bound_word->index == index ? upper_bound_word : end;
  return std::ranges::lower_bound(cursor, upper_bound_word, index, {}, &TestSet::Word::index);
}

// Returns the bits of the word with `index`, or 0 if there is none, and advances `cursor` past that
// word.
inline uint64_t ConsumeWordBits(const TestSet::Word*& cursor, const TestSet::Word* end,
                                uint32_t index) {
  if (cursor != end && cursor->index < index) cursor = SeekWord(cursor, end, index);
  return cursor != end && cursor->index == index ? (cursor++)->bits : 0;
}

}  // namespace

TestSet TestSet::FromIds(std::vector<TestId> tests) {
  TestSet set;
  if (tests.empty()) return set;
  const size_t word_count = ToUnderlying(std::ranges::max(tests)) / kWordBits + 1;
  if (word_count <= tests.size()) {
    std::vector<uint64_t> dense_words(word_count);
    for (const TestId test : tests) dense_words[ToUnderlying(test) / kWordBits] |= GetBitMask(test);
    for (uint32_t index = 0; index < word_count; ++index) set.AppendWord(index, dense_words[index]);
  } else {
    if (!std::ranges::is_sorted(tests)) std::ranges::sort(tests);
    for (const TestId test : tests) set.Append(test);
  }
  return set;
}

void TestSet::AppendWord(uint32_t index, uint64_t bits) {
  if (bits == 0) return;
  if (!empty() && words_.back().index == index) {
    words_.back().bits |= bits;
  } else {
    words_.push_back({index, bits});
  }
}

size_t TestSet::size() const {
  size_t member_count = 0;
  for (const Word& word : words_) member_count += word.size();
  return member_count;
}

bool TestSet::Contains(TestId test) const {
  const Word* cursor = words_.data();
  return (ConsumeWordBits(cursor, cursor + words_.size(), ToUnderlying(test) / kWordBits) &
          GetBitMask(test)) != 0;
}

bool TestSet::Includes(const TestSet& other) const {
  const Word* cursor = words_.data();
  const Word* const end = cursor + words_.size();
  return std::ranges::all_of(other.words_, [&](const Word& word) {
    return (word.bits & ~ConsumeWordBits(cursor, end, word.index)) == 0;
  });
}

bool TestSet::Intersects(const TestSet& other) const {
  const bool is_smaller = words_.size() <= other.words_.size();
  const std::vector<Word>& smaller = is_smaller ? words_ : other.words_;
  const std::vector<Word>& larger = is_smaller ? other.words_ : words_;
  const Word* cursor = larger.data();
  const Word* const end = cursor + larger.size();
  return std::ranges::any_of(smaller, [&](const Word& word) {
    return (word.bits & ConsumeWordBits(cursor, end, word.index)) != 0;
  });
}

TestSet& TestSet::operator|=(const TestSet& other) {
  if (!Includes(other)) *this = *this | other;
  return *this;
}

TestSet operator|(const TestSet& a, const TestSet& b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  TestSet result;
  result.words_.resize(a.words_.size() + b.words_.size());
  auto out = result.words_.begin();
  auto other = b.words_.begin();
  for (TestSet::Word word : a.words_) {
    while (other != b.words_.end() && other->index < word.index) *out++ = *other++;
    if (other != b.words_.end() && other->index == word.index) word.bits |= (other++)->bits;
    *out++ = word;
  }
  result.words_.erase(std::copy(other, b.words_.end(), out), result.words_.end());
  return result;
}

TestSet TestSet::ApplyMask(const TestSet& mask, uint64_t invert) const {
  if (empty() || mask.empty()) return invert != 0 ? *this : TestSet();
  TestSet result = *this;
  auto out = result.words_.begin();
  const auto append_masked_word = [&](const Word& word, uint64_t mask_bits) {
    const uint64_t bits = word.bits & (invert ^ mask_bits);
    out->index = word.index;
    out->bits = bits;
    out += bits != 0;
  };
  const std::span<const Word> mask_words = mask.words_;
  const size_t first_index = mask_words.front().index;
  const bool has_gaps = mask_words.back().index - first_index >= mask_words.size();
  if (has_gaps) {
    const Word* cursor = mask_words.data();
    const Word* const end = cursor + mask_words.size();
    for (const Word& word : words_)
      append_masked_word(word, ConsumeWordBits(cursor, end, word.index));
  } else {
    for (const Word& word : words_) {
      const size_t offset = word.index - first_index;  // It wraps around before the first word.
      append_masked_word(word, offset < mask_words.size() ? mask_words[offset].bits : 0);
    }
  }
  result.words_.erase(out, result.words_.end());
  return result;
}

}  // namespace testscope
