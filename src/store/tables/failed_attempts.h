#pragma once

#include <span>
#include <vector>

#include "model/failed_attempt.h"
#include "model/run.h"
#include "store/sql/database.h"

namespace testscope::store {

// Returns the failed attempts of each of `runs`, which must be distinct, ordered by job id and then
// as in StoredJob::attempts. It reads only the start of most jobs' attempts.
Result<std::vector<std::vector<FailedAttempt>>> ReadFailedAttempts(
    Connection& db, ProjectId project, std::span<const Run* const> runs);

}  // namespace testscope::store
