#pragma once

#include <optional>

#include "api/types/page.h"

namespace testscope::api {

inline constexpr int64_t kMaxLargePageSize = 50'000;

// The paging parameters of a list that has one item for each test. Every page reads the whole list,
// so fetching all items in pages of kMaxPageSize would take quadratic time. `cursor` is an offset.
struct LargePageRequest {
  PageRange ToRange(int64_t default_limit) const {
    return PageRequest{.cursor = cursor}.ToRange(limit.value_or(default_limit));
  }

  std::optional<BoundedInteger<1, kMaxLargePageSize>> limit;
  std::optional<BoundedInteger<0>> cursor;
};
BOOST_DESCRIBE_STRUCT(LargePageRequest, (), (limit, cursor))

}  // namespace testscope::api
