#pragma once

#include <algorithm>
#include <optional>
#include <ranges>
#include <string>
#include <type_traits>
#include <vector>

#include "api/core/values.h"

namespace testscope::api {

// A range of indexes into a list.
struct PageRange {
  size_t offset = 0;
  size_t limit = SIZE_MAX;

  // Returns the cursor of the following page, if a list of `total` items has one.
  std::optional<std::string> GetNextCursor(size_t total) const {
    if (offset >= total || limit >= total - offset) return std::nullopt;
    return std::to_string(offset + limit);
  }
};

// The paging parameters of a list. Each operation defines whether `cursor` is an offset or an id.
struct PageRequest {
  // Returns the requested range of a list whose cursor is an offset.
  PageRange ToRange(int64_t default_limit) const {
    return {static_cast<size_t>(cursor.value_or(0)),
            static_cast<size_t>(limit.value_or(default_limit))};
  }

  std::optional<PageSize> limit;
  std::optional<BoundedInteger<0>> cursor;
};
BOOST_DESCRIBE_STRUCT(PageRequest, (), (limit, cursor))

// One page of a list. `next` is the `cursor` of the following page.
template <class Item>
struct Page {
  size_t total = 0;
  std::vector<Item> items;
  std::optional<std::string> next;

  BOOST_DESCRIBE_CLASS(Page, (), (total, items, next), (), ())
};

// One page of a list whose length is not reported.
template <class Item>
struct List {
  std::vector<Item> items;
  std::optional<std::string> next;

  BOOST_DESCRIBE_CLASS(List, (), (items, next), (), ())
};

// Returns `convert(item)` for each of the `items` within `range`.
template <std::ranges::sized_range Items, class Convert>
auto ConvertItems(const Items& items, Convert convert, PageRange range = {}) {
  const size_t begin = std::min<size_t>(range.offset, items.size());
  const size_t end = begin + std::min<size_t>(range.limit, items.size() - begin);
  std::vector<std::remove_cvref_t<decltype(convert(*items.begin()))>> converted;
  converted.reserve(end - begin);
  auto item = std::next(items.begin(), begin);
  while (converted.size() < end - begin) converted.push_back(convert(*item++));
  return converted;
}

template <std::ranges::sized_range Items, class Convert>
auto MakePage(const Items& items, Convert convert, PageRange range) {
  auto converted = ConvertItems(items, convert, range);
  return Page<typename decltype(converted)::value_type>{items.size(), std::move(converted),
                                                        range.GetNextCursor(items.size())};
}

}  // namespace testscope::api
