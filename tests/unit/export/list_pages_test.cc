#include "export/list_pages.h"

#include <gmock/gmock.h>

#include <map>

#include "base/format.h"
#include "net/http/url.h"

namespace testscope::site {
namespace {

struct NamedItem {
  std::string name;
};
BOOST_DESCRIBE_STRUCT(NamedItem, (), (name))

struct ListNamesRequest {
  api::PageRequest page;
};
BOOST_DESCRIBE_STRUCT(ListNamesRequest, (), (page))

constexpr api::Operation<ListNamesRequest, api::Page<NamedItem>> kListNames{{.path = "/names"}};

struct ListAllNamesRequest {
  api::LargePageRequest page;
};
BOOST_DESCRIBE_STRUCT(ListAllNamesRequest, (), (page))

constexpr api::Operation<ListAllNamesRequest, api::Page<NamedItem>> kListAllNames{
    {.path = "/names"}};

// A remote client that has a fixed response for each request target.
class FakeClient final : public api::Client {
 public:
  explicit FakeClient(std::map<std::string, std::string> bodies) : bodies_(std::move(bodies)) {}

  Result<net::Response> Send(net::Request request, bool /*idempotent*/) override {
    const std::string target = net::BuildRequestTarget(request.path, request.query);
    if (!bodies_.contains(target)) return Fail(ErrorKind::kNotFound, "no response for {}", target);
    return net::MakeResponse(200, "application/json", bodies_.at(target));
  }
  bool in_process() const override { return false; }

 private:
  std::map<std::string, std::string> bodies_;
};

// The spaces would be lost if the page were serialized again.
constexpr const char* kFirstPage = R"({"total": 3, "items": [{"name": "a"}], "next": "7"})";
constexpr const char* kLastPage =
    R"({"total": 3, "items": [{"name": "b"}, {"name": "c"}], "next": null})";

bool IsNotB(const NamedItem& item) { return item.name != "b"; }

TEST(ListPagesTest, SerializesOnlyPagesThatLoseItems) {
  FakeClient client({{"/names", kFirstPage}, {"/names?cursor=7", kLastPage}});
  EXPECT_EQ(FetchSelectedItems(client, kListNames, {}, 100, IsNotB).value(),
            Format("[{},{}]", kFirstPage, R"({"items":[{"name":"c"}],"next":null})"));
}

TEST(ListPagesTest, StopsAtMaxItemCount) {
  FakeClient client({{"/names", kFirstPage}});
  EXPECT_EQ(FetchSelectedItems(client, kListNames, {}, 1, IsNotB).value(),
            Format("[{}]", kFirstPage));
}

TEST(ListPagesTest, FailsIfLaterPageIsUnavailable) {
  FakeClient client({{"/names", kFirstPage}});
  EXPECT_EQ(FetchSelectedItems(client, kListNames, {}, 2, IsNotB).error().message,
            "no response for /names?cursor=7");
}

TEST(ListPagesTest, RejectsResponseOfAnotherType) {
  FakeClient client({{"/names", "{}"}});
  EXPECT_THAT(FetchSelectedItems(client, kListNames, {}, 2, IsNotB).error().message,
              testing::HasSubstr("has no member \"total\""));
}

Result<std::string> FetchAllNames(FakeClient client, size_t item_count) {
  return FetchUnparsedPages(client, kListAllNames, {}, item_count,
                            [](std::string_view) { return Status(); });
}

TEST(ListPagesTest, FollowsCursorOfUnparsedPages) {
  const char* last_page = R"({"total": 8, "items": [{"name": "next"}], "next": null})";
  const FakeClient client(
      {{"/names?limit=50000&cursor=0", kFirstPage}, {"/names?limit=50000&cursor=7", last_page}});
  EXPECT_EQ(FetchAllNames(client, 0).value(), "[]");
  EXPECT_EQ(FetchAllNames(client, 7).value(), Format("[{}]", kFirstPage));
  EXPECT_EQ(FetchAllNames(client, 100).value(), Format("[{},{}]", kFirstPage, last_page));
}

TEST(ListPagesTest, RejectsUnparsedPageWithoutAdvancingCursor) {
  for (const char* page : {"<html>", R"({"next": "0"})", R"({"next": "x"})"})
    EXPECT_FALSE(FetchAllNames(FakeClient({{"/names?limit=50000&cursor=0", page}}), 1)) << page;
}

}  // namespace
}  // namespace testscope::site
