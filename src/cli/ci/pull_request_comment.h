#pragma once

#include <cstdint>
#include <string_view>

#include "base/error.h"

namespace testscope::cli {

// Creates a comment on `pull_request`, or updates the one that the same account wrote for the same
// `topic`. The host, repository and token come from the environment variables of GitHub Actions or
// GitLab CI.
Status UpsertPullRequestComment(int64_t pull_request, std::string_view topic,
                                std::string_view markdown);

}  // namespace testscope::cli
