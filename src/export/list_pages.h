#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "api/core/client.h"
#include "api/types/large_page.h"
#include "api/types/page.h"
#include "base/setting.h"

// Fetches a whole list as the text of a JSON array of its pages.
namespace testscope::site {

// Returns the page size for a list of `item_count` items. An operation sorts its whole list for
// each page, so fewer pages are much faster.
inline int64_t GetPageSize(const api::Client& client, size_t item_count) {
  constexpr size_t kMinInProcessPageSize = 20'000;
  constexpr size_t kMaxInProcessPageCount = 10;
  if (!client.in_process()) return api::kMaxPageSize;
  return static_cast<int64_t>(
      std::max(kMinInProcessPageSize, item_count / kMaxInProcessPageCount + 1));
}

// Returns the text of a JSON array whose elements have the texts `elements`.
std::string JoinJsonArray(std::span<const std::string> elements);

// Returns the cursor in the `next` member of `page_text`, without parsing the items before it.
Result<std::optional<int64_t>> ReadNextCursor(std::string_view page_text);

// Fetches the pages that hold the first `item_count` items of a list with a LargePageRequest,
// without parsing them. `visit(page_text)` returns a Status.
template <class Request, class Item, class Visit>
Result<std::string> FetchUnparsedPages(api::Client& client,
                                       const api::Operation<Request, api::Page<Item>>& operation,
                                       std::type_identity_t<Request> request, size_t item_count,
                                       Visit visit) {
  std::vector<std::string> pages;
  for (std::optional<int64_t> offset = 0; offset && std::cmp_less(*offset, item_count);) {
    request.page = {.limit = api::kMaxLargePageSize, .cursor = *offset};
    pages.push_back(TRY(client.CallUnparsed(operation, request)));
    TRY(visit(pages.back()));
    const std::optional<int64_t> next_offset = TRY(ReadNextCursor(pages.back()));
    if (next_offset && *next_offset <= *offset)
      return Fail(ErrorKind::kUnavailable, "the cursor {} does not advance", *next_offset);
    offset = next_offset;
  }
  return JoinJsonArray(pages);
}

// Fetches the items for which `select(item)` returns true, and stops after the page that reaches
// `max_item_count` of them. Only a page that loses items is serialized again.
template <class Request, class Item, class Select>
Result<std::string> FetchSelectedItems(api::Client& client,
                                       const api::Operation<Request, api::Page<Item>>& operation,
                                       std::type_identity_t<Request> request, size_t max_item_count,
                                       Select select) {
  std::string text = "[";
  size_t item_count = 0;
  do {
    const std::string page_text = TRY(client.CallUnparsed(operation, request));
    api::Page<Item> page = TRY(api::Client::ParseResponse(operation, page_text));
    if (text.size() > 1) text += ',';
    if (std::erase_if(page.items, [&](const Item& item) { return !select(item); }) == 0) {
      text += page_text;
    } else {
      text += api::ToJson(api::List<Item>{page.items});
    }
    item_count += page.items.size();
    request.page.cursor = TRY(ParseBoundedInteger("next", page.next.value_or(""), 0, INT64_MAX));
  } while (request.page.cursor && item_count < max_item_count);
  text += ']';
  return text;
}

}  // namespace testscope::site
