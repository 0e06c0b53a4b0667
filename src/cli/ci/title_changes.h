#pragma once

#include <span>
#include <vector>

#include "cli/ci/checkout.h"
#include "model/job.h"

namespace testscope::cli {

// Returns the tests of `executions` whose title changed since the parent of the checkout's commit,
// while their body stayed the same. The list is empty outside a git repository.
std::vector<TitleChange> FindTitleChanges(const Checkout& checkout,
                                          std::span<const Execution> executions);

}  // namespace testscope::cli
