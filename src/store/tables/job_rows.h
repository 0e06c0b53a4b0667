#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/codec/attempts_block.h"
#include "store/codec/stored_job.h"
#include "store/sql/database.h"

// Reads and writes single rows of the jobs table. A StoredJob here has only the attempts of its
// row, in stored order, which is the order that the indexes of the row's extras refer to.
namespace testscope::store {

struct JobRowId {
  ProjectId project{};
  JobId id{};

  auto operator<=>(const JobRowId&) const = default;
};

// The compressed columns of a row. An empty view means that the row has none.
struct JobBlocks {
  std::string_view extras;
  std::string_view coverage;
};

// Inserts `row` and sets its id. `position` is that of its trace, if it has one.
Status InsertJobRow(Connection& db, StoredJob& row, JobBlocks blocks, int64_t position);
// Updates the run, the content hash and the header of `row`.
Status UpdateJobHeader(Connection& db, const StoredJob& row, int64_t position);
Status UpdateAttempts(Connection& db, const StoredJob& row, int64_t position);
// Updates the header, the attempts and the extras of a row of a finalized trace.
Status ReplaceJobRow(Connection& db, JobRowId id, const JobHeader& header,
                     std::string_view attempts_block, std::string_view extras_block);
Status DeleteJobRow(Connection& db, JobRowId id);

// Makes `row` a segment of the job with the head row `head`, without storing it.
void MarkAsSegment(const StoredJob& head, StoredJob& row);
// Assigns the segments of `head` to its run.
Status UpdateSegmentRuns(Connection& db, const StoredJob& head);
Result<std::vector<JobId>> ListSegments(Connection& db, JobRowId head);

// Returns the rows that `where_clause` selects, ordered by id. With a `filter`, they have only the
// attempts that it selects, and the locations of those.
Result<std::vector<StoredJob>> SelectJobRows(Connection& db, std::string_view where_clause,
                                             Params params, const FingerprintFilter& filter = {});
// Returns nullopt unless the row exists and belongs to `trace`. The id of a deleted row can be
// reused.
Result<std::optional<StoredJob>> FindTraceRow(Connection& db, std::string_view trace, JobRowId id);
// Returns the rows of `trace` that were written after `after_position`, in ascending order.
Result<std::vector<JobRowId>> ListTraceRows(Connection& db, std::string_view trace,
                                            int64_t after_position = -1);
Result<bool> HasTraceRows(Connection& db, std::string_view trace);

// Returns an empty string if the row has no extras.
Result<std::string> ReadRowExtrasBlock(Connection& db, JobRowId id);
// Returns the extras of one row, ordered by index.
Result<std::vector<AttemptExtras>> ReadRowExtras(Connection& db, JobRowId id);

}  // namespace testscope::store
