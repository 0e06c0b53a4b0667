#include "cli/client/backend.h"

#include <algorithm>
#include <optional>
#include <thread>

#include "app/core/application.h"
#include "base/format.h"
#include "base/json_node.h"
#include "base/mutex.h"
#include "base/pool.h"
#include "base/text.h"
#include "cli/client/github_oidc.h"
#include "cli/client/store_checks.h"
#include "cli/framework/terminal.h"
#include "net/http/client.h"
#include "server/router.h"

namespace testscope::cli {
namespace {

constexpr Millis kInitialRetryDelay(100);
constexpr size_t kMaxIdleServerConnections = 8;

class LocalBackend final : public Backend {
 public:
  LocalBackend(std::string project, std::unique_ptr<app::Application> application)
      : Backend(std::move(project)),
        application_(std::move(application)),
        router_(*application_, {.exposure = app::NetworkExposure::kInProcess}) {}

  app::Application* application() override { return application_.get(); }

 private:
  Result<net::Response> ExecuteRequest(net::Request& request, bool /*idempotent*/) override {
    return router_.HandleRequest(request);
  }

  std::unique_ptr<app::Application> application_;
  server::Router router_;
};

bool IsRetryable(const Result<net::Response>& response) {
  if (!response) return response.error().kind == ErrorKind::kUnavailable;
  return response->status == 429 || (response->status >= 502 && response->status <= 504);
}

class RemoteBackend final : public Backend {
 public:
  RemoteBackend(std::string project, std::string url, std::string token, bool uses_github_oidc,
                Millis retry_timeout)
      : Backend(std::move(project)),
        url_(std::move(url)),
        token_(std::move(token)),
        retry_timeout_(retry_timeout) {
    if (uses_github_oidc) github_tokens_.emplace();
    while (url_.ends_with('/')) url_.pop_back();
  }

  std::string_view server_url() const override { return url_; }

 private:
  using SteadyInstant = std::chrono::steady_clock::time_point;

  Result<std::string> GetToken() {
    const MutexLock lock(mutex_);
    if (github_tokens_) return github_tokens_->GetToken(url_);
    return token_;
  }

  // Records whether the request that started at `start_time` got a response, and returns the time
  // from which its retry timeout counts.
  SteadyInstant UpdateReachability(bool has_response, SteadyInstant start_time) {
    const MutexLock lock(mutex_);
    unreachable_since_ =
        has_response ? std::nullopt : std::optional(unreachable_since_.value_or(start_time));
    return unreachable_since_.value_or(start_time);
  }

  Result<net::Response> SendWithToken(net::Request& request) {
    if (const std::string token = TRY(GetToken()); !token.empty()) {
      std::erase_if(request.headers,
                    [](const net::Field& header) { return header.name == "Authorization"; });
      request.headers.push_back({"Authorization", "Bearer " + token});
    }
    std::unique_ptr<net::Client> client = clients_.TakeIdle();
    if (client == nullptr) client = std::make_unique<net::Client>();
    Result<net::Response> response = client->Send(url_, request);
    clients_.Release(std::move(client));
    return AddErrorContext("--server", std::move(response));
  }

  Result<net::Response> ExecuteRequest(net::Request& request, bool idempotent) override {
    const auto start_time = std::chrono::steady_clock::now();
    for (Millis backoff = kInitialRetryDelay;; backoff *= 2) {
      Result<net::Response> response = SendWithToken(request);
      const auto deadline = UpdateReachability(response.has_value(), start_time) + retry_timeout_;
      if (!idempotent || !IsRetryable(response)) return response;
      const auto retry_after = response ? net::ParseRetryAfter(*response, Now()) : std::nullopt;
      const auto remaining_time =
          std::chrono::floor<Millis>(deadline - std::chrono::steady_clock::now());
      if (remaining_time <= Millis(0)) return response;
      std::this_thread::sleep_for(
          std::min(remaining_time, std::max(backoff, retry_after.value_or(backoff))));
    }
  }

  std::string url_;
  std::string token_;
  Millis retry_timeout_;
  Pool<net::Client> clients_{kMaxIdleServerConnections};
  Mutex mutex_;
  std::optional<GitHubTokenSource> github_tokens_ ABSL_GUARDED_BY(mutex_);
  // Consecutive requests that get no response share one retry timeout.
  std::optional<SteadyInstant> unreachable_since_ ABSL_GUARDED_BY(mutex_);
};

std::string GetResponseErrorMessage(const net::Response& response) {
  const json::value body = ParseJson(response.body).value_or(json::value());
  for (const char* name : {"error", "message"}) {
    const std::string_view text = JsonNode(&body)[name].text();
    if (!text.empty()) return std::string(text);
  }
  const std::string_view location = response.GetHeader("Location");
  return Format("the server responded with status {}{}", response.status,
                location.empty() ? "" : Format(" and redirects to {}", location));
}

Status CheckDataOptionNamesStore(const Arguments& arguments) {
  if (arguments.GetString("--data").empty() || TRY(ShouldUseServer(arguments))) return {};
  return RequireExistingStore(arguments);
}

}  // namespace

Result<std::unique_ptr<Backend>> Backend::Open(const Arguments& arguments) {
  TRY(CheckDataOptionNamesStore(arguments));
  return OpenOrCreate(arguments);
}

Result<std::unique_ptr<Backend>> Backend::OpenOrEmpty(const Arguments& arguments) {
  // Conflicting options remain errors.
  if (!TRY(ShouldUseServer(arguments))) TRY(ResolveStoreLocation(arguments));
  const Status store_status = CheckDataOptionNamesStore(arguments);
  if (store_status) return OpenOrCreate(arguments);
  PrintWarning(store_status.error().message);
  return OpenInMemory();
}

Result<std::unique_ptr<Backend>> Backend::OpenOrCreate(const Arguments& arguments) {
  std::string project = arguments.GetString("--project");
  const std::string url(Trim(arguments.GetString("--server")));
  if (!TRY(ShouldUseServer(arguments))) {
    auto application = TRY(OpenApplication(arguments));
    return std::make_unique<LocalBackend>(std::move(project), std::move(application));
  }
  const Millis retry_timeout =
      TRY(AddErrorContext("--retry-for", ParseDuration(arguments.GetString("--retry-for"))));
  return std::make_unique<RemoteBackend>(std::move(project), url,
                                         std::string(Trim(arguments.GetString("--token"))),
                                         UsesGitHubOidc(arguments), retry_timeout);
}

Result<std::unique_ptr<Backend>> Backend::OpenInMemory() {
  auto application = TRY(app::Application::Open({}));
  return std::make_unique<LocalBackend>("", std::move(application));
}

Result<net::Response> Backend::Send(net::Request request, bool idempotent) {
  if (!project_.empty() && !net::FindField(request.query, "project")) {
    request.query.push_back({"project", project_});
  }
  net::Response response = TRY(ExecuteRequest(request, idempotent));
  if (response.ok()) return response;
  return std::unexpected(
      Error{net::HttpStatusToErrorKind(response.status), GetResponseErrorMessage(response)});
}

}  // namespace testscope::cli
