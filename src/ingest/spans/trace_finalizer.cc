#include "ingest/spans/trace_finalizer.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>

#include "store/codec/attempts_block.h"
#include "store/codec/block.h"
#include "store/tables/job_rows.h"
#include "store/tables/jobs.h"
#include "store/tables/traces.h"
#include "store/tables/waiting_steps.h"

namespace testscope::ingest {
namespace {

constexpr int kFinalizeBatchSize = 200;
// A job whose attempts and extras take more memory than this stays in several segments.
constexpr size_t kMaxMergedRowBytes = 8 << 20;

// Rows of one job that become one row.
struct MergedRow {
  std::vector<JobId> source_rows;
  std::vector<store::Attempt> attempts;
  std::vector<store::AttemptExtras> extras;
  size_t bytes = 0;

  void Append(store::StoredJob row, std::vector<store::AttemptExtras> row_extras) {
    source_rows.push_back(row.id);
    for (store::AttemptExtras& entry : row_extras) {
      bytes += store::EstimateMemoryBytes(entry);
      entry.index += attempts.size();
      extras.push_back(std::move(entry));
    }
    bytes += row.attempts.size() * sizeof(store::Attempt);
    std::ranges::move(row.attempts, std::back_inserter(attempts));
  }

  // Orders the attempts by fingerprint and then by execution.
  void Sort() {
    std::vector<uint32_t> order(attempts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](uint32_t index) {
      return std::pair(attempts[index].fingerprint, MakeCaseSortKey(attempts[index]));
    });
    std::vector<uint32_t> new_indexes(attempts.size());
    std::vector<store::Attempt> sorted;
    sorted.reserve(attempts.size());
    for (const uint32_t index : order) {
      new_indexes[index] = sorted.size();
      sorted.push_back(std::move(attempts[index]));
    }
    attempts = std::move(sorted);
    for (store::AttemptExtras& entry : extras) entry.index = new_indexes.at(entry.index);
    std::ranges::sort(extras, {}, &store::AttemptExtras::index);
  }

  void DiscardSpanIds(uint64_t run_span_id) {
    std::vector<bool> has_steps(attempts.size());
    for (const store::AttemptExtras& entry : extras) has_steps[entry.index] = !entry.steps.empty();
    for (size_t index = 0; index < attempts.size(); ++index) {
      store::Attempt& attempt = attempts[index];
      if (attempt.verdict == Verdict::kPassed && !has_steps[index]) attempt.span_id = 0;
      // The case is attached directly to the run span, because the spans between them are about to
      // be deleted.
      if (run_span_id != 0) attempt.parent_span_id = run_span_id;
    }
  }
};

// Finalizes one trace in many short transactions, each prepared without the write lock. The trace
// reads the same after each, so finalization may stop anywhere; it does when a new span arrives.
class TraceFinalizer {
 public:
  TraceFinalizer(store::Database& database, store::TraceState state)
      : database_(database), state_(std::move(state)) {}

  Status Finalize() {
    std::vector<store::JobRowId> heads;
    {
      const auto db = TRY(database_.BeginRead());
      steps_ = TRY(store::WaitingSteps::Load(*db, state_.trace));
      for (const store::JobRowId id : TRY(store::ListTraceRows(*db, state_.trace))) {
        if (!TRY(store::ReadJobHeader(*db, id.project, id.id)).segment_of) heads.push_back(id);
      }
    }
    for (const store::JobRowId id : heads) TRY(FinalizeJob(id));
    if (is_interrupted_) return {};
    return database_.WriteProject(state_.scope, [&](store::Connection& db) {
      return store::DeleteTraceIfUnchanged(db, state_);
    });
  }

 private:
  Status FinalizeJob(store::JobRowId id) {
    const auto head = TRY(store::FindTraceRow(*TRY(database_.BeginRead()), state_.trace, id));
    if (!head || is_interrupted_) return {};
    const std::vector<JobId> rows = head->header.segments
                                        ? TRY(store::ListSegments(*TRY(database_.BeginRead()), id))
                                        : std::vector{id.id};
    if (head->run == RunId{}) {
      return WriteIfIdle(*head, [&](store::Connection& db) -> Status {
        for (const JobId row : rows) TRY(store::DeleteJobRow(db, {id.project, row}));
        return store::DeleteJobRow(db, id);
      });
    }
    MergedRow merged;
    for (const JobId row : rows) {
      if (merged.bytes >= kMaxMergedRowBytes)
        TRY(WriteMergedRow(*head, std::exchange(merged, {}), /*is_whole_job=*/false));
      if (is_interrupted_) return {};
      TRY(AppendRow({id.project, row}, merged));
    }
    const bool is_whole_job = merged.source_rows.size() == rows.size();
    return WriteMergedRow(*head, std::move(merged), is_whole_job);
  }

  Status AppendRow(store::JobRowId id, MergedRow& merged) {
    const auto db = TRY(database_.BeginRead());
    auto row = TRY(store::FindTraceRow(*db, state_.trace, id));
    if (!row) {
      is_interrupted_ = true;
      return {};
    }
    auto extras = TRY(store::ReadRowExtras(*db, id));
    std::vector<uint32_t> indexes(row->attempts.size());
    std::iota(indexes.begin(), indexes.end(), 0);
    if (!TRY(steps_.Attach(*db, row->attempts, indexes, extras))) {
      return Fail(ErrorKind::kTooLarge, "the steps of one batch of cases take over {} MiB",
                  store::WaitingSteps::kMaxAttachedBytes >> 20);
    }
    merged.Append(*std::move(row), std::move(extras));
    return {};
  }

  Status WriteMergedRow(const store::StoredJob& head, MergedRow merged, bool is_whole_job) {
    if (is_interrupted_) return {};
    merged.Sort();
    merged.DiscardSpanIds(head.header.run_span_id);
    const std::string attempts_block = store::EncodeAttempts(merged.attempts);
    const std::string extras_block =
        merged.extras.empty() ? "" : store::EncodeRecordBlock(merged.extras);
    const JobId target = is_whole_job ? head.id : merged.source_rows.front();
    return WriteIfIdle(head, [&](store::Connection& db) -> Status {
      store::JobHeader header = TRY(store::ReadJobHeader(db, head.project, target));
      header.segments.reset();
      for (const JobId row : merged.source_rows) {
        if (row != target) TRY(store::DeleteJobRow(db, {head.project, row}));
      }
      return store::ReplaceJobRow(db, {head.project, target}, header, attempts_block, extras_block);
    });
  }

  // Runs `change` unless the trace has received a span or `head` has been deleted.
  Status WriteIfIdle(const store::StoredJob& head,
                     const std::function<Status(store::Connection&)>& change) {
    return database_.WriteProject(
        head.header.job.details.project, [&](store::Connection& db) -> Status {
          auto state = TRY(store::LockTrace(db, state_.trace));
          is_interrupted_ = !state || state->position != state_.position ||
                            state->generation != state_.generation ||
                            !TRY(store::FindTraceRow(db, state_.trace, {head.project, head.id}));
          if (is_interrupted_) return {};
          TRY(change(db));
          state_.generation = state->generation = store::GenerateTraceGeneration();
          return store::SaveTrace(db, *state);
        });
  }

  store::Database& database_;
  store::TraceState state_;
  store::WaitingSteps steps_;
  bool is_interrupted_ = false;
};

Status FinalizeOrPostponeTrace(store::Database& database, const store::TraceState& state,
                               Instant now) {
  Status status;
  try {
    status = TraceFinalizer(database, state).Finalize();
  } catch (const std::exception& error) {
    status = Fail(ErrorKind::kCorrupt, "{}", error.what());
  }
  if (!status && status.error().kind != ErrorKind::kUnavailable) {
    TRY(database.WriteProject(state.scope, [&](store::Connection& db) -> Status {
      auto current_state = TRY(store::LockTrace(db, state.trace));
      if (!current_state) return {};
      current_state->updated_at = now;
      return store::SaveTrace(db, *current_state);
    }));
  }
  return AddErrorContext("trace " + state.trace, std::move(status));
}

}  // namespace

Status FinalizeIdleTraces(store::Database& database, Instant now) {
  Status first_error;
  const auto keep_first_error = [&](Status status) {
    if (first_error) first_error = std::move(status);
  };
  for (store::TraceState last;;) {
    const auto traces = TRY(store::ListTracesIdleSince(
        *TRY(database.BeginRead()), now - kTraceIdleTimeout, last, kFinalizeBatchSize));
    if (traces.empty()) return first_error;
    last = traces.back();
    std::map<std::string, std::vector<const store::TraceState*>> traces_without_tests;
    for (const store::TraceState& state : traces) {
      if (!state.has_tests) {
        traces_without_tests[state.scope].push_back(&state);
      } else if (!state.stale) {
        keep_first_error(FinalizeOrPostponeTrace(database, state, now));
      }
    }
    for (const auto& [scope, states] : traces_without_tests) {
      keep_first_error(database.WriteProject(scope, [&](store::Connection& db) -> Status {
        for (const store::TraceState* state : states)
          TRY(store::DeleteTraceIfUnchanged(db, *state));
        return {};
      }));
    }
  }
}

}  // namespace testscope::ingest
