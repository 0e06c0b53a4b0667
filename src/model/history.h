#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "model/catalog.h"
#include "model/failed_attempt.h"
#include "model/results.h"
#include "model/run.h"

namespace testscope {

// Provides an immutable view of one project's history.
class History {
 public:
  virtual ~History() = default;

  // Returns all runs, ordered by start time and then by id.
  virtual std::span<const Run* const> runs() const = 0;
  virtual const Catalog& catalog() const = 0;
  // Returns the configured default branch, or an empty string if none is set. See
  // ChooseDefaultBranch.
  virtual std::string_view default_branch_setting() const = 0;
  // Returns the result of ChooseDefaultBranch for all runs, if it is known without visiting them.
  virtual std::optional<std::string_view> known_default_branch() const { return std::nullopt; }

  // Replaces `out` with the results of `run`, reusing its memory. It is thread-safe.
  virtual Status ReadResults(const Run& run, Results& out) const = 0;
  // Calls `visit` with the results of each of `runs` in order. It is faster than ReadResults if the
  // run ids are consecutive.
  virtual Status VisitResults(std::span<const Run* const> runs,
                              const std::function<void(const Results&)>& visit) const {
    Results results;
    for (const Run* run : runs) {
      TRY(ReadResults(*run, results));
      visit(results);
    }
    return {};
  }

  // Returns the failed attempts of each of `runs`, which must be distinct, in the order of jobs and
  // attempts. It is thread-safe, as is ReadFailures. Both are much faster for many at once.
  virtual Result<std::vector<std::vector<FailedAttempt>>> ReadFailedAttempts(
      std::span<const Run* const> runs) const = 0;
  // Returns the failure for each FailedAttempt::failure_hash. That of 0 is empty.
  virtual Result<std::vector<Failure>> ReadFailures(std::span<const int64_t> hashes) const = 0;
};

}  // namespace testscope
