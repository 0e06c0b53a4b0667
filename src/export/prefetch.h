#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <span>
#include <type_traits>

#include "base/error.h"

namespace testscope::site {

// Calls `fetch(key)`, which returns a Result, for up to `thread_count` of `keys` concurrently.
// Calls `consume(key, value)`, which returns a Status, on the calling thread in the order of
// `keys`. Returns the first error.
template <class Key, class Fetch, class Consume>
Status FetchConcurrently(std::span<const Key> keys, size_t thread_count, const Fetch& fetch,
                         const Consume& consume) {
  std::deque<std::future<std::invoke_result_t<Fetch, const Key&>>> futures;
  size_t requested_count = 0;
  for (const Key& key : keys) {
    for (; requested_count < keys.size() && futures.size() < thread_count; ++requested_count) {
      futures.push_back(
          std::async(std::launch::async, std::cref(fetch), std::cref(keys[requested_count])));
    }
    const auto value = TRY(futures.front().get());
    futures.pop_front();
    TRY(consume(key, value));
  }
  return {};
}

}  // namespace testscope::site
