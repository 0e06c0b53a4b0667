#include "export/list_pages.h"

#include "api/core/codec.h"

namespace testscope::site {
namespace {

struct PageTail {
  std::optional<std::string> next;
};
BOOST_DESCRIBE_STRUCT(PageTail, (), (next))

}  // namespace

std::string JoinJsonArray(std::span<const std::string> elements) {
  size_t size = 2;
  for (const std::string& element : elements) size += element.size() + 1;
  std::string text;
  text.reserve(size);
  text += '[';
  for (const std::string& element : elements) {
    if (&element != elements.data()) text += ',';
    text += element;
  }
  text += ']';
  return text;
}

Result<std::optional<int64_t>> ReadNextCursor(std::string_view page_text) {
  // `next` is the last member of api::Page, and its value is a number or null.
  const size_t key_index = page_text.rfind(R"("next")");
  if (key_index == std::string_view::npos)
    return Fail(ErrorKind::kUnavailable, "the response has no member \"next\"");
  const auto tail = TRY(api::FromJson<PageTail>("{" + std::string(page_text.substr(key_index)),
                                                "the response", api::MessageKind::kResponse));
  return ParseBoundedInteger("next", tail.next.value_or(""), 0, INT64_MAX);
}

}  // namespace testscope::site
