#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/ci/checkout.h"
#include "model/job.h"

namespace testscope::cli {

// Reads the job's details from the variables of the CI provider, as reporters/ci-providers.json
// describes them. For another system that sets CI, the provider is "other". Returns nullopt outside
// CI.
std::optional<JobDetails> DetectCi(const Checkout& checkout = Checkout());

// Returns the checkout directories that the variables of any CI provider name.
std::vector<std::string> ListCiWorkspaces();

}  // namespace testscope::cli
