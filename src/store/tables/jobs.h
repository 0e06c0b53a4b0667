#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/catalog.h"
#include "store/codec/attempts_block.h"
#include "store/codec/stored_job.h"
#include "store/sql/database.h"

// A job is either one row, or a head row without attempts and any number of segment rows. The
// functions in this file return whole jobs; those in job_rows.h handle single rows.
namespace testscope::store {

// Brings the attempts of `job` into the order that Attempt documents. Within one row, the attempts
// of each test must be in order already.
void SortJobAttempts(StoredJob& job);

// Returns the first run that contains a job with `content_hash`.
Result<std::optional<RunId>> FindRunByJobHash(Connection& db, ProjectId project,
                                              std::string_view content_hash);

// Returns the jobs ordered by id, with the attempts that `filter` selects.
Result<std::vector<StoredJob>> ReadRunJobs(Connection& db, ProjectId project, RunId run,
                                           const FingerprintFilter& filter = {});
Result<StoredJob> ReadJob(Connection& db, ProjectId project, JobId id,
                          const FingerprintFilter& filter = {});
Result<JobHeader> ReadJobHeader(Connection& db, ProjectId project, JobId id);

// Returns the job headers of `ci_run` across all environments and attempts. See CiKey.
Result<std::vector<JobHeader>> ReadCiRunJobHeaders(Connection& db, ProjectId project,
                                                   std::string_view ci_run);

// Returns the extras of the attempts of `job` that `filter` selects, ordered by attempt index. The
// other extras are in memory for only one row at a time.
Result<std::vector<AttemptExtras>> ReadAttemptExtras(Connection& db, const StoredJob& job,
                                                     const FingerprintFilter& filter);
// Fails with kCorrupt if the extras of `job` cannot be decoded.
Status CheckAttemptExtras(Connection& db, const StoredJob& job);

// Returns the attempts of `job` that `filter` selects, with their names and texts.
Result<std::vector<Execution>> ReadExecutions(Connection& db, const StoredJob& job,
                                              const Catalog& catalog,
                                              const FingerprintFilter& filter);

// Returns `attempt` of a job in `project` with its name and failure, but without its extras.
Result<Execution> ReadExecution(Connection& db, ProjectId project, const Attempt& attempt,
                                const Catalog& catalog);

}  // namespace testscope::store
