#pragma once

#include <string>
#include <string_view>

#include "model/job.h"

// A change is a pull request, or a branch other than the base, with all of its commits.
namespace testscope::analysis {

// Returns whether `a` and `b` belong to one pull request, or to one branch other than `base`.
inline bool IsSameChange(const Source& a, const Source& b, std::string_view base) {
  return (a.pull_request != 0 && a.pull_request == b.pull_request) ||
         (!a.branch.empty() && a.branch != base && a.branch == b.branch);
}

// Returns a key for counting distinct changes. The branch takes precedence over the pull request,
// because the push runs of a pull request have no number. All runs of `base` share one key.
inline std::string GetChangeKey(const Source& source, std::string_view base) {
  const bool has_own_branch = !source.branch.empty() && source.branch != base;
  if (has_own_branch || source.pull_request == 0) return source.branch;
  return ":" + std::to_string(source.pull_request);  // Git forbids ':' in a branch name.
}

}  // namespace testscope::analysis
