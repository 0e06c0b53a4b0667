#include "net/listener.h"

#include <gtest/gtest.h>

#include <future>
#include <latch>
#include <thread>

#include "base/format.h"
#include "net/http/client.h"

namespace testscope::net {
namespace {

std::string GetBaseUrl(const Listener& listener) {
  return "http://" + listener.address().ToString();
}

TEST(HttpListener, RoundTripsRequestAndResponse) {
  const auto echo = [](Request& request) {
    return Response{
        201,
        {{"X-Seen", Format("{} {} {}\r\nInjected: 1", request.method,
                           BuildRequestTarget(request.path, request.query), request.peer)}},
        std::move(request.body)};
  };
  const auto listener = *StartHttpListener({}, {.handle_request = echo});
  Client client;
  for (const size_t size : {0, 10, 3'000'000}) {
    const Request request{.method = "PUT",
                          .path = "/a%2Fb",
                          .query = {{"q", "x y"}},
                          .body = std::string(size, '\0')};
    const Response response = *client.Send(GetBaseUrl(*listener), request);
    EXPECT_EQ(response.status, 201);
    EXPECT_EQ(response.GetHeader("x-seen"), "PUT /a%2Fb?q=x%20y 127.0.0.1  Injected: 1");
    EXPECT_TRUE(response.body == request.body);
  }
}

TEST(HttpListener, BlockedHandlerAllowsOtherRequestsAndCompletesOnShutdown) {
  std::latch handler_entered(1);
  std::latch handler_released(1);
  const auto handle_request = [&](Request& request) {
    if (request.path == "/block") {
      handler_entered.count_down();
      handler_released.wait();
    }
    return Response();
  };
  auto listener = *StartHttpListener({}, {.handle_request = handle_request});
  const std::string url = GetBaseUrl(*listener);
  auto blocked_response = std::async([&] { return Client().Send(url, {.path = "/block"}); });
  handler_entered.wait();
  Client idle_client;
  EXPECT_TRUE(idle_client.Send(url, {.path = "/"}));

  const std::jthread shutdown_thread([&] { listener.reset(); });
  while (idle_client.Send(url, {.path = "/"})) std::this_thread::yield();
  handler_released.count_down();
  EXPECT_EQ(blocked_response.get().value().status, 200);
}

TEST(HttpListener, Returns503WhenHandlerThrowsBadAlloc) {
  const auto listener = *StartHttpListener(
      {}, {.handle_request = [](Request&) -> Response { throw std::bad_alloc(); }});
  EXPECT_EQ(Client().Send(GetBaseUrl(*listener), {.path = "/"})->status, 503);
}

TEST(Listeners, FailIfPortIsInUse) {
  for (const auto start_listener : {StartHttpListener, StartGrpcListener}) {
    const auto first_listener = *start_listener({}, {});
    EXPECT_EQ(start_listener({.address = first_listener->address()}, {}).error().kind,
              ErrorKind::kUnavailable);
  }
}

TEST(HttpClient, RejectsUnsupportedSchemeAndHeaderInjection) {
  const auto listener = *StartHttpListener({}, {});
  EXPECT_EQ(Client().Send("ftp://" + listener->address().ToString(), {}).error().kind,
            ErrorKind::kInvalid);
  EXPECT_EQ(Client().Send(GetBaseUrl(*listener), {.headers = {{"A", "b\r\nC: d"}}}).error().kind,
            ErrorKind::kInvalid);
}

}  // namespace
}  // namespace testscope::net
