#include "server/router.h"

#include <gtest/gtest.h>

#include <set>

#include "app/core/application.h"

namespace testscope::server {
namespace {

class RouterTest : public testing::Test {
 protected:
  net::Response SendRequest(std::string method, std::string path, std::string body = "") {
    net::Request request{.method = std::move(method),
                         .path = std::move(path),
                         .body = std::move(body),
                         .peer = "127.0.0.1"};
    return router_.HandleRequest(request);
  }

  std::string_view FindOperationName(std::string_view method, std::string_view path) const {
    const RouteMatch match = MatchRoute(router_.registry(), method, path);
    return match.operation != nullptr ? match.operation->endpoint.name : "";
  }

  Instant now_ = FromEpochMillis(1'800'000'000'000);
  std::unique_ptr<app::Application> application_ =
      app::Application::Open({}, [this] { return now_; }).value();
  Router router_{*application_, {.exposure = app::NetworkExposure::kNetwork}};
};

TEST_F(RouterTest, OperationNamesAreUnique) {
  std::set<std::string_view> names;
  for (const api::RegisteredOperation& operation : router_.registry().operations()) {
    EXPECT_TRUE(names.insert(operation.endpoint.name).second) << operation.endpoint.name;
  }
  EXPECT_TRUE(names.contains("GetOpenApiDocument"));
}

TEST_F(RouterTest, LiteralSegmentTakesPrecedenceOverPlaceholder) {
  EXPECT_EQ(FindOperationName("PUT", "/api/v1/quarantine/policy"), "UpdateQuarantinePolicy");
  EXPECT_EQ(FindOperationName("PUT", "/api/v1/quarantine/7"), "QuarantineTest");
  EXPECT_EQ(FindOperationName("PUT", "/api/v1/quarantine/"), "");
  EXPECT_EQ(FindOperationName("DELETE", "/api/v1/quarantine/policy"), "");
}

TEST_F(RouterTest, RejectsUnknownPathUnsupportedMethodAndMissingCredentials) {
  EXPECT_EQ(SendRequest("GET", "/api/v1/absent").status, 404);
  const net::Response unsupported = SendRequest("PUT", "/api/v1/tokens");
  EXPECT_EQ(unsupported.status, 405);
  EXPECT_EQ(unsupported.GetHeader("Allow"), "GET, POST");
  const net::Response unauthorized = SendRequest("GET", "/api/v1/tokens");
  EXPECT_EQ(unauthorized.status, 401);
  EXPECT_EQ(unauthorized.GetHeader("WWW-Authenticate"), "Bearer");
}

TEST_F(RouterTest, ThrottlesFailedSetupAttemptsUntilWindowEnds) {
  const auto send_wrong_code = [this] {
    return SendRequest("POST", "/api/v1/setup", R"({"name":"ada","password":"x","code":"wrong"})");
  };
  for (int attempt = 0; attempt < 10; ++attempt) EXPECT_EQ(send_wrong_code().status, 403);
  now_ += std::chrono::seconds(45);
  const net::Response throttled = send_wrong_code();
  EXPECT_EQ(throttled.status, 429);
  EXPECT_EQ(throttled.GetHeader("Retry-After"), "15");
  now_ += std::chrono::seconds(15);
  EXPECT_EQ(send_wrong_code().status, 403);
}

}  // namespace
}  // namespace testscope::server
