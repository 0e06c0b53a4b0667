#include "cli/run/retry_options.h"

#include "base/text.h"

namespace testscope::cli {
namespace {

Result<runners::AttemptCount> ParseAttemptCount(const Arguments& arguments, std::string_view name,
                                                int64_t max_count) {
  const std::string text = arguments.GetString(name);
  if (text.empty() || text == "auto") return runners::AttemptCount{.is_automatic = !text.empty()};
  const std::optional<int64_t> count = ParseInteger(text);
  if (!count || *count < 0 || *count > max_count) {
    return InvalidInput("{}: expected auto or a number from 0 to {}, but got \"{}\"", name,
                        max_count, text);
  }
  return runners::AttemptCount{.count = static_cast<uint32_t>(*count)};
}

}  // namespace

Options MakeRetryOptions() {
  return {
      {"--retries", "auto|N", "Run failed tests again, and those that a failure kept from running"},
      {"--retry-timeout", "DURATION",
       "Limit the added time (default: 30m, or twice the first run if that is longer)"},
      {"--retry-command", "TEMPLATE",
       "How another runner runs some tests: a command with {tests} or {tests_file}"},
      {"--trust-known-flakes", "",
       "Accept a known flake's passing retry without the check for leaked state"},
      {"--repeat-new", "auto|N", "Repeat the tests that the change adds, to find new flakes"}};
}

Result<runners::RetryPolicy> ParseRetryPolicy(const Arguments& arguments) {
  runners::RetryPolicy policy{
      .retries = TRY(ParseAttemptCount(arguments, "--retries", 100)),
      .new_test_repeats = TRY(ParseAttemptCount(arguments, "--repeat-new", 10'000)),
      .trusts_known_flakes = arguments.Has("--trust-known-flakes")};
  // A template by itself asks for retries.
  if (!arguments.GetString("--retry-command").empty() && arguments.GetString("--retries").empty() &&
      !policy.new_test_repeats.is_enabled()) {
    policy.retries.is_automatic = true;
  }
  if (const std::string timeout = arguments.GetString("--retry-timeout"); !timeout.empty())
    policy.timeout = TRY(AddErrorContext("--retry-timeout", ParseDuration(timeout)));
  return policy;
}

}  // namespace testscope::cli
