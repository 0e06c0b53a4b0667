#include "cli/client/store_options.h"

#include <filesystem>

#include "app/core/application.h"
#include "base/system.h"
#include "base/text.h"
#include "net/s3/bucket.h"

namespace testscope::cli {
namespace {

// Opens the bucket at `url`. Credentials come only from the AWS_* environment variables.
Result<std::unique_ptr<net::Bucket>> OpenBucket(std::string_view url) {
  const auto get_trimmed_env = [](const char* name) { return std::string(Trim(GetEnv(name))); };
  net::S3Credentials credentials{.region = get_trimmed_env("AWS_REGION"),
                                 .key_id = get_trimmed_env("AWS_ACCESS_KEY_ID"),
                                 .secret = get_trimmed_env("AWS_SECRET_ACCESS_KEY"),
                                 .session_token = get_trimmed_env("AWS_SESSION_TOKEN")};
  if (credentials.region.empty()) credentials.region = "us-east-1";
  if (credentials.key_id.empty() || credentials.secret.empty()) {
    return InvalidInput("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
  }
  return net::Bucket::Open(std::string(Trim(url)), std::move(credentials));
}

// Returns whether `option` overrides `conflicting_option`. A command-line value overrides an
// environment variable; two values from the same source are an error.
Result<bool> HasPrecedence(const Arguments& arguments, std::string_view option,
                           std::string_view conflicting_option) {
  if (arguments.GetString(conflicting_option).empty()) return true;
  if (arguments.IsFromEnvironment(option) == arguments.IsFromEnvironment(conflicting_option)) {
    return InvalidInput("give {} or {}, not both", option, conflicting_option);
  }
  return arguments.IsFromEnvironment(conflicting_option);
}

}  // namespace

Options MakeStoreOptions() {
  return {
      {"--data", "DIR", "The directory that holds the history (default: your data directory)"},
      {"--database", "URL", "Keep the history in PostgreSQL instead: postgresql://USER@HOST/NAME"}};
}

Result<store::Location> ResolveStoreLocation(const Arguments& arguments) {
  const std::filesystem::path data_directory = arguments.GetString("--data");
  if (!arguments.GetString("--database").empty() &&
      TRY(HasPrecedence(arguments, "--database", "--data"))) {
    return store::Location{.database_url = std::string(Trim(arguments.GetString("--database")))};
  }
  return store::Location{.data_directory =
                             data_directory.empty() ? GetUserDataDirectory() : data_directory};
}

Options MakeApplicationOptions() {
  return MakeStoreOptions() +
         Options{{"--artifact-bucket", "URL",
                  "Keep artifacts in S3-compatible storage: https://HOST/BUCKET"}};
}

Result<std::unique_ptr<app::Application>> OpenApplication(const Arguments& arguments) {
  app::ApplicationOptions options;
  if (const std::string url = arguments.GetString("--artifact-bucket"); !url.empty()) {
    options.bucket = TRY(AddErrorContext("--artifact-bucket", OpenBucket(url)));
  }
  if (const auto megabytes = TRY(arguments.GetInteger("--max-waiting-mb", 1, 1 << 20))) {
    options.max_waiting_bytes = *megabytes << 20;
  }
  if (const auto megabytes = TRY(arguments.GetInteger("--max-request-mb", 1, 1024))) {
    options.max_request_bytes = *megabytes << 20;
  }
  return app::Application::Open(TRY(ResolveStoreLocation(arguments)), Now, std::move(options));
}

Options MakeBackendOptions() {
  return MakeApplicationOptions() +
         Options{
             {"--server", "URL", "Use this Testscope server instead of a local history"},
             {"--token", "TOKEN", "The token for --server"},
             {"--retry-for", "TIME", "How long to keep trying an unreachable or busy server",
              "10s"},
             {"--project", "NAME", "The project, if there are several"},
         };
}

Result<bool> ShouldUseServer(const Arguments& arguments) {
  return !Trim(arguments.GetString("--server")).empty() &&
         TRY(HasPrecedence(arguments, "--server", "--data")) &&
         TRY(HasPrecedence(arguments, "--server", "--database"));
}

}  // namespace testscope::cli
