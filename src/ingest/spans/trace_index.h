#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <list>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "store/tables/job_rows.h"
#include "store/tables/projects.h"
#include "store/tables/traces.h"

namespace testscope::ingest {

// Identifies a job within its trace.
struct JobKey {
  uint64_t run_span_id = 0;
  uint64_t resource_hash = 0;  // Set only for a job without a run span.

  auto operator<=>(const JobKey&) const = default;
};

uint64_t HashResource(const JobDetails& resource);
JobKey MakeJobKey(const store::JobHeader& header);

// A writer's in-memory index of one unfinished trace. It holds ids but no names or texts, and
// answers in constant time where a new span belongs and which stored rows it affects.
//
// It is derived from the trace's rows, and must be discarded if a transaction that changed it is
// rolled back. The row ids that it returns are candidates: a row may have been deleted since.
class TraceIndex {
 public:
  // Loads the rows that other writers have changed. The trace must be locked.
  Status Refresh(store::Connection& db, const store::TraceState& state);
  // Declares that the index includes this writer's changes up to `state`. `project` is the project
  // that was changed, if any.
  void MarkCurrent(const store::TraceState& state, const store::Project* project);

  // These record spans, whether or not they are stored in a job yet.
  void AddSpan(uint64_t id, uint64_t parent);
  void AddOtherSpans(std::span<const Step> steps);
  void AddRunSpan(uint64_t id, const std::string& project, uint64_t resource_hash);
  void AddWaitingRow(int64_t position, const store::SpanSet& spans);

  void AddJobRow(const store::StoredJob& row);
  void RemoveCase(uint64_t id) { stored_cases_.erase(id); }
  bool HasStoredCase(uint64_t id) const { return stored_cases_.contains(id); }

  struct Owner {
    JobKey job;
    std::string project;

    auto operator<=>(const Owner&) const = default;
  };
  // Returns the job of a case with `parent` and `resource`, by the rule of AssembleJobs.
  Owner FindOwner(uint64_t parent, const JobDetails& resource, uint64_t resource_hash);
  // Returns the root span `id` without its name and attributes, or null if it is not one.
  const Step* FindRootSpan(uint64_t id) const;
  // Returns the number of jobs that have a run span and the resource.
  size_t CountRunSpans(uint64_t resource_hash) const;

  // Returns one row for each environment of `job`.
  Result<std::vector<store::StoredJob>> ReadHeadRows(store::Connection& db,
                                                     const std::string& trace, const JobKey& job);
  std::span<const JobId> GetSegments(store::JobRowId head, FingerprintId fingerprint) const;

  // Adds `row`, whose cases are in the right job, to `unchecked_rows` once a span arrives that can
  // change that.
  void WatchRow(const store::StoredJob& row, uint64_t resource_hash);

  // The rows that may have cases that belong to another job.
  std::set<store::JobRowId>& unchecked_rows() { return unchecked_rows_; }
  // The positions of the waiting rows that may have cases or run spans, each with whether it had a
  // run span.
  std::map<int64_t, bool>& unassigned_rows() { return unassigned_rows_; }
  // The jobs that are unfinished only because cases of the trace were still being assigned, each
  // with its project.
  std::map<JobKey, std::string>& held_jobs() { return held_jobs_; }

  bool has_root_spans() const { return !root_spans_.empty(); }
  size_t span_count() const { return parents_.size(); }

 private:
  struct ProjectVersion {
    ProjectId id{};
    int64_t revision = 0;
  };

  struct ResourceState {
    std::vector<uint64_t> run_span_ids;
    std::set<store::JobRowId> orphan_rows;  // Rows with a case that has no job among its ancestors.
  };

  Result<bool> HasLostRows(store::Connection& db);
  Status LoadJobRow(store::Connection& db, const std::string& trace, store::JobRowId id);
  // Returns the run span at or above `id`, or else the highest ancestor, which may be missing.
  uint64_t FindTopAncestor(uint64_t id);
  void UncheckRowsWaitingFor(uint64_t id);

  int64_t generation_ = 0;
  int64_t position_ = -1;
  std::map<std::string, ProjectVersion> projects_;  // The projects that have rows of the trace.
  // An entry may skip ancestors, because only the topmost one matters.
  absl::flat_hash_map<uint64_t, uint64_t> parents_;
  absl::flat_hash_set<uint64_t> stored_cases_;
  absl::flat_hash_map<uint64_t, Step> root_spans_;
  absl::flat_hash_map<uint64_t, std::string> projects_by_run_span_;
  absl::flat_hash_map<uint64_t, ResourceState> resources_;
  absl::flat_hash_map<uint64_t, std::set<store::JobRowId>> rows_by_missing_ancestor_;
  std::map<JobKey, std::set<store::JobRowId>> head_rows_;
  // The key is a hash of the head row and the fingerprint id.
  absl::flat_hash_map<uint64_t, absl::InlinedVector<JobId, 1>> segments_by_test_;
  std::set<store::JobRowId> unchecked_rows_;
  std::map<int64_t, bool> unassigned_rows_;
  std::map<JobKey, std::string> held_jobs_;
};

// Keeps the indexes of recently changed traces, within a bound on their total size.
class TraceIndexCache {
 public:
  // Returns the index of `trace`, which is empty if it is not cached. The reference is valid until
  // the next call.
  TraceIndex& GetIndex(const std::string& trace, Instant now);

  size_t CountSpans() const;

 private:
  struct Entry {
    std::string trace;
    TraceIndex index;
    Instant used_at;
  };

  std::list<Entry> entries_;  // The most recently used comes first.
  absl::flat_hash_map<std::string, std::list<Entry>::iterator> entries_by_trace_;
  size_t older_span_count_ = 0;  // Covers all entries but the first, which alone can change.
};

}  // namespace testscope::ingest
