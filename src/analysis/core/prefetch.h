#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>

#include "analysis/core/timeline.h"

// The runs and digests of a long history do not fit the CPU cache, so a loop over them would mostly
// wait for memory. These functions request the data of a later iteration. They are always inlined,
// because GCC removes a call that has no other effect.
namespace testscope::analysis {

[[gnu::always_inline]] inline void PrefetchBytes(const void* address, size_t byte_count) {
  constexpr size_t kCacheLineBytes = 64;
  for (size_t offset = 0; offset < byte_count; offset += kCacheLineBytes)
    __builtin_prefetch(static_cast<const char*>(address) + offset);
}

// Prefetches the start of each of `objects`.
[[gnu::always_inline]] inline void PrefetchObjects(const auto&... objects) {
  (__builtin_prefetch(&objects), ...);
}

// Returns the element `distance` after `index` in the non-empty `items`, or the last one.
template <class Items>
const auto& GetElementAhead(const Items& items, size_t index, size_t distance) {
  return items[std::min(index + distance, items.size() - 1)];
}

// Prefetches the runs that follow `index`, with their commit hashes.
[[gnu::always_inline]] inline void PrefetchRunsAfter(std::span<const Run* const> runs,
                                                     size_t index) {
  PrefetchBytes(GetElementAhead(runs, index, 8), sizeof(Run));
  __builtin_prefetch(GetElementAhead(runs, index, 4)->source.commit.data());
}

// Like PrefetchRunsAfter, but only for the commit hashes.
[[gnu::always_inline]] inline void PrefetchCommitsAfter(std::span<const Entry* const> entries,
                                                        size_t index) {
  __builtin_prefetch(GetElementAhead(entries, index, 24));
  PrefetchBytes(&GetElementAhead(entries, index, 16)->run->source.commit,
                2 * sizeof(std::string) + 1);
  __builtin_prefetch(GetElementAhead(entries, index, 8)->run->source.commit.data());
}

template <class Item>
[[gnu::always_inline]] inline void PrefetchFirstItems(std::span<const Item> items) {
  constexpr size_t kMaxBytes = 4096;
  PrefetchBytes(items.data(), std::min(items.size_bytes(), kMaxBytes));
}

// Prefetches the set `tests` of the digests that follow that of `entry`.
[[gnu::always_inline]] inline void PrefetchTestsAfter(const Timeline& timeline, const Entry& entry,
                                                      TestSet RunDigest::* tests) {
  const size_t index = timeline.IndexOf(entry);
  PrefetchBytes(&(GetElementAhead(timeline.entries, index, 16).results->*tests), sizeof(TestSet));
  PrefetchFirstItems((GetElementAhead(timeline.entries, index, 6).results->*tests).words());
}

// Prefetches the failed tests and the failure records of the digests that follow that of `entry`.
[[gnu::always_inline]] inline void PrefetchFailuresAfter(const Timeline& timeline,
                                                         const Entry& entry) {
  const size_t index = timeline.IndexOf(entry);
  const Entry& far_entry = GetElementAhead(timeline.entries, index, 20);
  if (far_entry.has_failed_attempts()) {
    __builtin_prefetch(&far_entry.results->failed);
    __builtin_prefetch(&far_entry.results->durations_ms);
  }
  const Entry& near_entry = GetElementAhead(timeline.entries, index, 10);
  if (near_entry.has_failed_attempts()) {
    PrefetchFirstItems(near_entry.results->failed.words());
    PrefetchFirstItems(std::span(near_entry.results->failures));
    PrefetchFirstItems(std::span(near_entry.results->retry_passes));
  }
}

}  // namespace testscope::analysis
