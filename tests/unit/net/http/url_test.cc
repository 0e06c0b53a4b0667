#include "net/http/url.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "net/http/multipart.h"

namespace testscope::net {
namespace {

RC_GTEST_PROP(Url, RoundTripsAnyQuery, (const std::string& name, const std::string& value)) {
  const Fields query = {{name, value}, {value, name}};
  RC_ASSERT(*ParseQuery(BuildRequestTarget("", query).substr(1)) == query);
}

TEST(Url, ParsesFormEncodedQueries) {
  EXPECT_EQ(*ParseQuery("q=a+b%2B[1]&&flag&env=os=linux"),
            (Fields{{"q", "a b+[1]"}, {"flag", ""}, {"env", "os=linux"}}));
  EXPECT_THAT(ParseQuery("q=100%").error().message, testing::StartsWith("q: "));
  EXPECT_EQ(*PercentDecode("a+b%2Fc"), "a+b/c");
}

TEST(Url, ParsesHostAndPort) {
  EXPECT_EQ(ParseAddress("[::1]:80")->ToString(), "[::1]:80");
  EXPECT_EQ(ParseAddress(":0")->ToString(), "0.0.0.0:0");
  for (const char* invalid_address : {"", "4318", "host:", "host:65536", "::1", "http://host:80"}) {
    EXPECT_FALSE(ParseAddress(invalid_address)) << invalid_address;
  }
}

TEST(Url, DetectsLoopbackHosts) {
  for (const char* host : {"LocalHost", "localhost:1", "127.0.0.2:80", "::1", "[::1]:80"}) {
    EXPECT_TRUE(IsLoopback(host)) << host;
  }
  for (const char* host : {"", "0.0.0.0", "::", "127.0.0.1.example.com", "localhost.example.com"}) {
    EXPECT_FALSE(IsLoopback(host)) << host;
  }
}

RC_GTEST_PROP(Multipart, PreservesAnyPartContent, (const std::string& content)) {
  const std::string body =
      "--a bound\r\ncontent-disposition: form-data; filename=\"x; name=y\"; name=\"file\"\r\n"
      "Content-Type: text/xml\r\n\r\n" +
      content +
      "\r\n--a bound\r\nContent-Disposition: form-data; name=empty\r\n\r\n\r\n--a bound--\r\n";
  const auto parts = *ParseMultipart("multipart/form-data; Boundary=\"a bound\"", body);
  RC_ASSERT(parts.size() == 2U);
  RC_ASSERT(parts[0].name + "|" + *parts[0].filename + "|" + parts[0].content_type ==
            "file|x; name=y|text/xml");
  RC_ASSERT(std::string(parts[0].content) == content);
  RC_ASSERT(parts[1].name == "empty");
  RC_ASSERT(!parts[1].filename);
  RC_ASSERT(parts[1].content.empty());
  RC_ASSERT(!ParseMultipart("x; boundary=\"a bound\"", body.substr(0, body.size() - 4)));
}

TEST(ParseHttpUrl, SeparatesTheOriginFromTheTarget) {
  const HttpUrl url = ParseHttpUrl("HTTPS://user:secret@[::1]:8443/hook?a=b|c").value();
  EXPECT_TRUE(url.is_https);
  EXPECT_TRUE(url.has_credentials);
  EXPECT_EQ(url.authority, "[::1]:8443");
  EXPECT_EQ(url.host, "::1");
  EXPECT_EQ(url.target, "/hook?a=b|c");
  for (const char* invalid : {"", "example.com", "ftp://example.com", "http://", "http:example.com",
                              "http://example.com/a b", R"(http://localhost\@example.com)"}) {
    EXPECT_FALSE(ParseHttpUrl(invalid)) << invalid;
  }
}

}  // namespace
}  // namespace testscope::net
