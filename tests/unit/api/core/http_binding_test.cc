#include "api/core/http_binding.h"

#include <gmock/gmock.h>

#include "api/types/page.h"

namespace testscope::api {
namespace {

struct SampleQuery {
  static constexpr std::array kRequired = {"commit"};

  RunId id{};
  std::string commit;
  std::vector<std::string> cycle;
  bool local = false;
  std::optional<Instant> until;
  PageRequest page;
};
BOOST_DESCRIBE_STRUCT(SampleQuery, (), (id, commit, cycle, local, until, page))

struct SampleRename {
  std::string title;
};
BOOST_DESCRIBE_STRUCT(SampleRename, (), (title))

struct SampleRenameRequest {
  std::string name;
  SampleRename body;
};
BOOST_DESCRIBE_STRUCT(SampleRenameRequest, (), (name, body))

Result<SampleQuery> BindSampleQuery(net::Fields query, std::string id = "7",
                                    MessageKind kind = MessageKind::kRequest) {
  net::Request http{.query = std::move(query)};
  return ReadRequest<SampleQuery>(http, {{"id", std::move(id)}}, kind);
}

TEST(HttpBindingTest, BindsPathQueryAndNestedParameters) {
  const SampleQuery request = BindSampleQuery({{"commit", "ab"},
                                               {"cycle", "unit"},
                                               {"cycle", "e2e"},
                                               {"local", ""},
                                               {"until", "1970-01-01T01:00:02 01:00"},
                                               {"limit", "5"},
                                               {"cursor", ""},
                                               {"unknown", "x"}})
                                  .value();
  EXPECT_EQ(request.id, RunId{7});
  EXPECT_EQ(request.commit, "ab");
  EXPECT_THAT(request.cycle, testing::ElementsAre("unit", "e2e"));
  EXPECT_TRUE(request.local);
  EXPECT_EQ(request.until, FromEpochMillis(2000));
  EXPECT_EQ(request.page.limit.value().value, 5);
  EXPECT_FALSE(request.page.cursor.has_value());
}

TEST(HttpBindingTest, InvalidQueryParameterIsNamedInError) {
  for (const net::Field& field : net::Fields{{"limit", "0"},
                                             {"limit", "1001"},
                                             {"cursor", "x"},
                                             {"local", "maybe"},
                                             {"until", "soon"}}) {
    const auto request = BindSampleQuery({{"commit", "ab"}, field});
    ASSERT_FALSE(request) << field.name;
    EXPECT_EQ(request.error().kind, ErrorKind::kInvalid);
    EXPECT_THAT(request.error().message, testing::StartsWith(field.name));
  }
}

TEST(HttpBindingTest, RequiredParameterMustNotBeAbsentOrEmpty) {
  for (const net::Fields& query : {net::Fields{}, net::Fields{{"commit", ""}}}) {
    const auto request = BindSampleQuery(query);
    ASSERT_FALSE(request);
    EXPECT_EQ(request.error().message, "the parameter commit is missing");
  }
}

TEST(HttpBindingTest, InvalidPathParameterIsNotFound) {
  for (const char* id : {"0", "-1", "x", "99999999999999999999"}) {
    const auto request = BindSampleQuery({{"commit", "ab"}}, id);
    ASSERT_FALSE(request) << id;
    EXPECT_EQ(request.error().kind, ErrorKind::kNotFound);
  }
}

TEST(HttpBindingTest, InProcessRequestMayExceedMaxPageSize) {
  EXPECT_TRUE(
      BindSampleQuery({{"commit", "ab"}, {"limit", "5000"}}, "7", MessageKind::kInProcessRequest));
}

TEST(HttpBindingTest, WritesOnlyParametersThatDifferFromDefaults) {
  const net::Request http = WriteRequest(
      {.path = "/runs/{id}"},
      SampleQuery{.id = RunId{7}, .commit = "ab", .cycle = {"unit", "e2e"}, .page = {.limit = 5}});
  EXPECT_EQ(http.path, "/runs/7");
  EXPECT_EQ(http.query,
            (net::Fields{{"commit", "ab"}, {"cycle", "unit"}, {"cycle", "e2e"}, {"limit", "5"}}));
}

TEST(HttpBindingTest, RoundTripsBodyAndEncodesPathParameter) {
  net::Request http = WriteRequest({.method = "PUT", .path = "/users/{name}"},
                                   SampleRenameRequest{"a/b?", {"new"}});
  EXPECT_EQ(http.path, "/users/a%2Fb%3F");
  EXPECT_EQ(http.GetHeader("Content-Type"), "application/json");
  const auto request =
      ReadRequest<SampleRenameRequest>(http, {{"name", "a/b?"}}, MessageKind::kRequest).value();
  EXPECT_EQ(request.name, "a/b?");
  EXPECT_EQ(request.body.title, "new");
}

TEST(HttpBindingTest, RejectsOversizedJsonBody) {
  net::Request http{.body = std::string((4 << 20) + 1, ' ')};
  const auto request = ReadRequest<SampleRenameRequest>(http, {}, MessageKind::kRequest);
  ASSERT_FALSE(request);
  EXPECT_EQ(request.error().kind, ErrorKind::kTooLarge);
}

}  // namespace
}  // namespace testscope::api
