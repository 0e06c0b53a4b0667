#pragma once

#include <vector>

#include "ingest/identity/test_index.h"
#include "store/codec/stored_job.h"
#include "store/tables/runs.h"

namespace testscope::ingest {

// Returns the sharded jobs of the CI run of `key` in its other environments.
Result<std::vector<store::JobHeader>> LoadOtherEnvironmentShards(store::Connection& db,
                                                                 ProjectId project,
                                                                 const store::CiKey& key);

// Saves `run`, links its tests and updates the later runs that depend on it. Returns the number of
// tests that were known before it.
Result<int64_t> SaveSummary(store::Connection& db, TestIndex& index, Run& run,
                            const Results& results);

// Recomputes everything derived from the jobs of run `id`: its verdicts and status, those of its
// reruns, and the links between tests. Deletes the run if it has no jobs.
Status RefreshRun(store::Connection& db, TestIndex& index, RunId id, Instant upload_time);

// A run that the current transaction created, with its only job as it was stored.
struct NewRun {
  store::CiKey key;
  store::StoredJob job;
};
// Like RefreshRun, without reading the job back.
Status RefreshNewRun(store::Connection& db, TestIndex& index, NewRun run, Instant upload_time);

}  // namespace testscope::ingest
