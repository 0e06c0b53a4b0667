#include "ingest/spans/trace_index.h"

#include <absl/hash/hash.h>

#include <algorithm>
#include <bit>

#include "base/hash.h"
#include "store/codec/record.h"

namespace testscope::ingest {
namespace {

uint64_t HashTestInJob(store::JobRowId head, FingerprintId fingerprint) {
  return absl::HashOf(head.project, head.id, fingerprint);
}

}  // namespace

uint64_t HashResource(const JobDetails& resource) {
  return ComputeHash64(store::EncodeRecord(resource));
}

JobKey MakeJobKey(const store::JobHeader& header) {
  return {header.run_span_id, header.run_span_id == 0 ? HashResource(header.resource) : 0};
}

Status TraceIndex::Refresh(store::Connection& db, const store::TraceState& state) {
  if (state.generation != generation_ || TRY(HasLostRows(db))) *this = {};
  if (state.position != position_) {
    TRY(store::VisitWaitingSpans(
        db, state.trace, position_,
        [&](int64_t position, const store::SpanSet& spans) { AddWaitingRow(position, spans); }));
    for (const store::JobRowId id : TRY(store::ListTraceRows(db, state.trace, position_)))
      TRY(LoadJobRow(db, state.trace, id));
  }
  MarkCurrent(state, nullptr);
  return {};
}

void TraceIndex::MarkCurrent(const store::TraceState& state, const store::Project* project) {
  generation_ = state.generation;
  position_ = state.position;
  if (project != nullptr) projects_[project->name] = {project->id, project->revision};
}

// Deleting a run or a project removes rows without changing the position of the trace.
Result<bool> TraceIndex::HasLostRows(store::Connection& db) {
  for (const auto& [name, version] : projects_) {
    const auto project = TRY(store::FindProject(db, name));
    if (!project || project->id != version.id || project->removal_revision > version.revision)
      return true;
  }
  return false;
}

Status TraceIndex::LoadJobRow(store::Connection& db, const std::string& trace, store::JobRowId id) {
  const auto row = TRY(store::FindTraceRow(db, trace, id));
  if (!row) return {};
  AddJobRow(*row);
  if (!row->attempts.empty()) unchecked_rows_.insert(id);
  if (row->header.segment_of) return {};
  if (const std::string& name = row->header.job.details.project; !projects_.contains(name)) {
    if (const auto project = TRY(store::FindProject(db, name)))
      projects_[name] = {project->id, project->revision};
  }
  if (row->attempts.empty()) return {};
  // The steps of a job that arrived in one request are stored with their cases.
  for (const store::AttemptExtras& extras : TRY(store::ReadRowExtras(db, id))) {
    if (extras.index >= row->attempts.size()) continue;
    for (const Step& step : extras.steps) AddSpan(step.id, row->attempts[extras.index].span_id);
  }
  return {};
}

void TraceIndex::AddSpan(uint64_t id, uint64_t parent) {
  if (parents_.try_emplace(id, parent).second) UncheckRowsWaitingFor(id);
}

void TraceIndex::AddOtherSpans(std::span<const Step> steps) {
  for (const Step& step : steps) {
    if (step.parent == 0 && !parents_.contains(step.id)) {
      root_spans_[step.id] = {
          .id = step.id, .status = step.status, .start = step.start, .duration = step.duration};
    }
    AddSpan(step.id, step.parent);
  }
}

void TraceIndex::AddRunSpan(uint64_t id, const std::string& project, uint64_t resource_hash) {
  if (!projects_by_run_span_.try_emplace(id, project).second) return;
  UncheckRowsWaitingFor(id);
  ResourceState& resource = resources_[resource_hash];
  resource.run_span_ids.push_back(id);
  // Orphans belong to the run span of their resource while it has exactly one.
  if (resource.run_span_ids.size() <= 2)
    unchecked_rows_.merge(std::exchange(resource.orphan_rows, {}));
}

void TraceIndex::AddWaitingRow(int64_t position, const store::SpanSet& spans) {
  if (spans.has_tests()) unassigned_rows_[position] = !spans.runs.empty();
  for (const store::RunSpan& run : spans.runs)
    AddRunSpan(run.id, run.job.details.project, HashResource(run.resource));
  for (const store::CaseSpans& group : spans.cases) {
    for (const Execution& execution : group.cases) {
      if (execution.span_id != 0) AddSpan(execution.span_id, execution.parent_span_id);
    }
  }
  AddOtherSpans(spans.other_spans);
}

void TraceIndex::AddJobRow(const store::StoredJob& row) {
  const store::JobHeader& header = row.header;
  for (const store::Attempt& attempt : row.attempts) {
    if (attempt.span_id != 0) {
      AddSpan(attempt.span_id, attempt.parent_span_id);
      stored_cases_.insert(attempt.span_id);
    }
    if (!header.segment_of) continue;
    auto& segments =
        segments_by_test_[HashTestInJob({row.project, *header.segment_of}, attempt.fingerprint)];
    if (!std::ranges::contains(segments, row.id)) segments.push_back(row.id);
  }
  if (header.segment_of) return;
  const JobKey key = MakeJobKey(header);
  const std::string& project = header.job.details.project;
  head_rows_[key].insert({row.project, row.id});
  if (header.run_span_id != 0)
    AddRunSpan(header.run_span_id, project, HashResource(header.resource));
  if (header.segments && header.segments->is_held) {
    held_jobs_[key] = project;
  } else {
    held_jobs_.erase(key);
  }
}

TraceIndex::Owner TraceIndex::FindOwner(uint64_t parent, const JobDetails& resource,
                                        uint64_t resource_hash) {
  uint64_t run_span_id = FindTopAncestor(parent);
  if (root_spans_.contains(run_span_id)) AddRunSpan(run_span_id, resource.project, resource_hash);
  if (!projects_by_run_span_.contains(run_span_id)) {
    if (CountRunSpans(resource_hash) != 1) return {{0, resource_hash}, resource.project};
    run_span_id = resources_[resource_hash].run_span_ids.front();
  }
  return {{run_span_id}, projects_by_run_span_[run_span_id]};
}

const Step* TraceIndex::FindRootSpan(uint64_t id) const {
  const auto entry = root_spans_.find(id);
  return entry == root_spans_.end() ? nullptr : &entry->second;
}

size_t TraceIndex::CountRunSpans(uint64_t resource_hash) const {
  const auto entry = resources_.find(resource_hash);
  return entry == resources_.end() ? 0 : entry->second.run_span_ids.size();
}

Result<std::vector<store::StoredJob>> TraceIndex::ReadHeadRows(store::Connection& db,
                                                               const std::string& trace,
                                                               const JobKey& job) {
  std::vector<store::StoredJob> rows;
  std::set<store::JobRowId>& ids = head_rows_[job];
  for (const store::JobRowId id : std::exchange(ids, {})) {
    auto row = TRY(store::FindTraceRow(db, trace, id));
    if (!row || row->header.segment_of || MakeJobKey(row->header) != job) continue;
    ids.insert(id);
    rows.push_back(*std::move(row));
  }
  return rows;
}

std::span<const JobId> TraceIndex::GetSegments(store::JobRowId head,
                                               FingerprintId fingerprint) const {
  const auto entry = segments_by_test_.find(HashTestInJob(head, fingerprint));
  if (entry == segments_by_test_.end()) return {};
  return {entry->second.data(), entry->second.size()};
}

void TraceIndex::WatchRow(const store::StoredJob& row, uint64_t resource_hash) {
  for (std::optional<uint64_t> previous_parent; const store::Attempt& attempt : row.attempts) {
    if (std::exchange(previous_parent, attempt.parent_span_id) == attempt.parent_span_id) continue;
    const uint64_t top = FindTopAncestor(attempt.parent_span_id);
    if (projects_by_run_span_.contains(top)) continue;
    resources_[resource_hash].orphan_rows.insert({row.project, row.id});
    if (top != 0 && !parents_.contains(top))
      rows_by_missing_ancestor_[top].insert({row.project, row.id});
  }
}

uint64_t TraceIndex::FindTopAncestor(uint64_t id) {
  absl::InlinedVector<uint64_t*, 8> visited_parents;
  uint64_t checkpoint = 0;  // Detects a cycle by Brent's algorithm.
  while (!projects_by_run_span_.contains(id)) {
    const auto entry = parents_.find(id);
    if (entry == parents_.end() || entry->second == 0) break;
    if (id == checkpoint) {
      for (uint64_t* parent : visited_parents) *parent = id;
      entry->second = 0;
      return id;
    }
    visited_parents.push_back(&entry->second);
    if (std::has_single_bit(visited_parents.size())) checkpoint = id;
    id = entry->second;
  }
  for (uint64_t* parent : visited_parents) *parent = id;
  return id;
}

void TraceIndex::UncheckRowsWaitingFor(uint64_t id) {
  if (auto node = rows_by_missing_ancestor_.extract(id)) unchecked_rows_.merge(node.mapped());
}

TraceIndex& TraceIndexCache::GetIndex(const std::string& trace, Instant now) {
  constexpr size_t kMaxTraceCount = 1024;
  constexpr size_t kMaxSpanCount = 2'000'000;
  constexpr std::chrono::minutes kMaxIdleTime{10};
  older_span_count_ = CountSpans();
  const auto [position, inserted] = entries_by_trace_.try_emplace(trace);
  if (inserted) position->second = entries_.emplace(entries_.begin(), trace);
  entries_.splice(entries_.begin(), entries_, position->second);
  Entry& current = entries_.front();
  current.used_at = now;
  older_span_count_ -= current.index.span_count();
  // Only a new trace evicts others, so that concurrent large traces do not reload each other.
  while (inserted && entries_.size() > 1) {
    const Entry& oldest = entries_.back();
    if (entries_.size() <= kMaxTraceCount && older_span_count_ <= kMaxSpanCount &&
        now - oldest.used_at < kMaxIdleTime)
      break;
    older_span_count_ -= oldest.index.span_count();
    entries_by_trace_.erase(oldest.trace);
    entries_.pop_back();
  }
  return current.index;
}

size_t TraceIndexCache::CountSpans() const {
  return entries_.empty() ? 0 : older_span_count_ + entries_.front().index.span_count();
}

}  // namespace testscope::ingest
