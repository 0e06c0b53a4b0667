#include "cli/client/backend.h"

#include <gtest/gtest.h>

#include <atomic>

#include "api/operations/tokens.h"
#include "net/listener.h"

namespace testscope::cli {
namespace {

// Runs a loopback server that responds with the status under test twice, and then with success.
class BackendRetryTest : public testing::TestWithParam<int> {
 protected:
  net::Response HandleRequest() {
    if (++request_count_ <= 2) return {.status = GetParam(), .headers = {{"Retry-After", "0"}}};
    return net::MakeResponse(200, "application/json", R"({"items":[],"next":null})");
  }

  std::atomic<int> request_count_ = 0;
  std::unique_ptr<net::Listener> listener_ =
      net::StartHttpListener({}, {[this](net::Request&) { return HandleRequest(); }}).value();
  std::unique_ptr<Backend> backend_ =
      Backend::Open(Arguments({{"--server", {"http://" + listener_->address().ToString()}},
                               {"--retry-for", {"60s"}}}))
          .value();
};

TEST_P(BackendRetryTest, RetriesRead) {
  EXPECT_TRUE(backend_->Call(api::kListTokens));
  EXPECT_EQ(request_count_, 3);
}

TEST_P(BackendRetryTest, RetriesIdempotentChange) {
  constexpr api::Operation<api::NoParameters, api::NoContent> kOperation{
      {.method = "POST", .path = "/change", .idempotent = true}};
  EXPECT_TRUE(backend_->Call(kOperation));
  EXPECT_EQ(request_count_, 3);
}

TEST_P(BackendRetryTest, DoesNotRetryOperationThatIsNotIdempotent) {
  EXPECT_FALSE(backend_->Call(api::kCreateToken));
  EXPECT_EQ(request_count_, 1);
}

INSTANTIATE_TEST_SUITE_P(RetryableStatuses, BackendRetryTest, testing::Values(429, 502, 503, 504));

}  // namespace
}  // namespace testscope::cli
