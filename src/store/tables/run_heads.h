#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "model/ids.h"
#include "store/sql/database.h"

// Reads stored runs and jobs without decoding them, so that the caller can decode them without
// holding the connection, or not at all.
namespace testscope::store {

// The run ids in [begin, end).
struct RunIdRange {
  int64_t begin = 0;
  int64_t end = 0;
};

// Returns the smallest range that contains all runs of `project`.
Result<RunIdRange> FindRunIdRange(Connection& db, ProjectId project);

// Returns the records of the saved runs in `ids`, in any order. DecodeRecord<Run> decodes them.
Result<std::vector<std::string>> ReadRunHeads(Connection& db, ProjectId project, RunIdRange ids);

// Returns a hash of the ids, headers and attempts of the job rows of `run`.
Result<std::pair<uint64_t, uint64_t>> HashRunJobs(Connection& db, ProjectId project, RunId run);

}  // namespace testscope::store
