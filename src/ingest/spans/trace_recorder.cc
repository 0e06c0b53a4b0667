#include "ingest/spans/trace_recorder.h"

#include <algorithm>

#include "ingest/jobs/job_writer.h"
#include "ingest/jobs/receipt_builder.h"
#include "ingest/runs/verdicts.h"
#include "store/codec/block.h"
#include "store/tables/jobs.h"

namespace testscope::ingest {
namespace {

bool HasWholeJobs(const TraceUpload& upload) {
  return !upload.spans.runs.empty() || (upload.is_complete && upload.has_tests());
}

std::string ChooseFirstProject(const TraceUpload& upload) {
  const store::SpanSet& spans = upload.spans;
  if (!spans.runs.empty()) return spans.runs.front().job.details.project;
  return spans.cases.empty() ? upload.resource_project : spans.cases.front().resource.project;
}

SpanIncrement PlanSpanIncrement(store::SpanSet spans) {
  SpanIncrement increment{std::move(spans.runs), PlanCaseBatches(std::move(spans.cases))};
  store::SpanSet others{.other_spans = std::move(spans.other_spans)};
  if (others.size() > 0)
    increment.other_spans_block = store::EncodeRecordBlock(others, CompressionGoal::kSpeed);
  increment.other_spans = std::move(others.other_spans);
  return increment;
}

void ConvertPlanToIncrement(PreparedTrace& trace) {
  trace.plan->unattached_steps = std::move(trace.spans.other_spans);
  trace.spans = PlanSpanIncrement(ConvertPlanToSpans(*std::exchange(trace.plan, std::nullopt)));
}

PreparedTrace PrepareTrace(TraceUpload upload, bool is_whole, Instant now) {
  PreparedTrace trace{.project = ChooseFirstProject(upload),
                      .span_count = std::ssize(upload.spans),
                      .has_tests = upload.has_tests(),
                      .is_complete = upload.is_complete,
                      .progress = {.trace = upload.trace}};
  if (!is_whole) {
    trace.spans = PlanSpanIncrement(std::move(upload.spans));
    return trace;
  }
  std::vector<store::SpanSet> sets;
  sets.push_back(std::move(upload.spans));
  TracePlan& plan = trace.plan.emplace(PlanTrace(upload.trace, std::move(sets), now));
  trace.spans = PlanSpanIncrement({.other_spans = std::move(plan.unattached_steps)});
  const auto is_in_other_project = [&](const PlannedJob& job) {
    return job.source.job.details.project != trace.project;
  };
  if (std::ranges::any_of(plan.jobs, is_in_other_project)) ConvertPlanToIncrement(trace);
  return trace;
}

struct WrittenJob {
  PreparedTrace* trace;
  const JobPlan* plan;
  RunId run;
  bool deduplicated;
};

Status WriteWholeTrace(ProjectUpdate& project, store::TraceState& state, PreparedTrace& trace,
                       std::vector<WrittenJob>& written_jobs) {
  store::Connection& db = project.db();
  TestIndex& tests = *TRY(project.OpenTests());
  ++state.position;
  for (auto& [source, plan, unique_key] : trace.plan->jobs) {
    const auto original_run =
        TRY(store::FindRunByJobHash(db, tests.project().id, plan.content_hash));
    const JobOrigin origin{state.trace, unique_key, original_run.has_value(), state.position};
    const auto runs = TRY(WriteJob(db, tests, plan, origin, project.run_updates()));
    written_jobs.push_back(
        {&trace, &plan, original_run ? *original_run : runs.front(), original_run.has_value()});
  }
  if (!trace.spans.other_spans.empty())
    TRY(store::AddWaitingSpans(db, state, trace.spans.other_spans_block));
  return store::SaveTrace(db, state);
}

Status RecordTrace(ProjectUpdate& project, PreparedTrace& trace, Instant now,
                   std::vector<WrittenJob>& written_jobs) {
  store::Connection& db = project.db();
  store::TraceState state =
      TRY(store::LockOrCreateTrace(db, trace.progress.trace, project.name(), now));
  const bool was_finalized = state.span_count == 0 && TRY(store::HasTraceRows(db, state.trace));
  // Another request may have started the trace since it was planned.
  if (trace.plan && (state.span_count > 0 || was_finalized)) ConvertPlanToIncrement(trace);
  state.updated_at = now;
  state.span_count += trace.span_count;
  state.has_tests = state.has_tests || was_finalized || trace.has_tests;
  if (trace.plan) return WriteWholeTrace(project, state, trace, written_jobs);
  if (!state.has_tests) {
    TRY(store::AddWaitingSpans(db, state, trace.spans.other_spans_block));
    return store::SaveTrace(db, state);
  }
  TraceUpdater updater(project, std::move(state), trace.progress, now);
  TRY(updater.LoadIndex());
  TRY(updater.AddSpans(trace.spans, trace.is_complete ? &trace.unreported_jobs : nullptr));
  return updater.Finish();
}

Result<Receipt> BuildTraceReceipt(store::Connection& db, const TestIndex& tests,
                                  const JobPlan& plan, RunId run, bool deduplicated) {
  const auto get_catalog = [&]() -> Result<const Catalog*> { return &tests.catalog(); };
  return BuildReceipt(db, tests.project(), get_catalog, plan, run, deduplicated);
}

// Returns as much of the plan of `job` as a receipt needs: each failed test has one execution.
JobPartition MakeReceiptPartition(const store::StoredJob& job, const Catalog& catalog) {
  const Results results = FoldAttempts(job.attempts);
  JobPartition partition{.head = job.header, .counts = CountVerdicts(results)};
  for (const FailureDetails& details : results.failure_details) {
    partition.executions.push_back(
        {.name = catalog.fingerprint(results.fingerprint[details.index]).name,
         .verdict = results.verdict[details.index]});
  }
  return partition;
}

}  // namespace

Result<std::vector<PreparedTrace>> PrepareTraces(store::Database& database,
                                                 std::vector<TraceUpload> uploads, Instant now) {
  std::vector<bool> is_whole(uploads.size());
  if (std::ranges::any_of(uploads, HasWholeJobs)) {
    const auto db = TRY(database.BeginRead());
    for (size_t index = 0; index < uploads.size(); ++index) {
      is_whole[index] =
          HasWholeJobs(uploads[index]) && !TRY(store::FindTrace(*db, uploads[index].trace));
    }
  }
  std::vector<PreparedTrace> traces;
  traces.reserve(uploads.size());
  for (size_t index = 0; index < uploads.size(); ++index) {
    PreparedTrace& trace =
        traces.emplace_back(PrepareTrace(std::move(uploads[index]), is_whole[index], now));
    for (CaseBatch& batch : trace.spans.batches)
      TRY(batch.failure_blocks.CompressNew(database, trace.project));
    if (!trace.plan) continue;
    for (PlannedJob& job : trace.plan->jobs)
      TRY(job.plan.failures.CompressNew(database, trace.project));
  }
  return traces;
}

Status CheckSpanLimits(store::Connection& db, Recorder& recorder, const std::string& project,
                       std::span<const PreparedTrace> traces, const SpanLimits& limits) {
  std::vector<std::span<const TestKey>> keys;
  for (const PreparedTrace& trace : traces) {
    int64_t span_count = trace.span_count;
    if (trace.plan) {
      for (const PlannedJob& job : trace.plan->jobs) {
        for (const JobPartition& partition : job.plan.partitions) keys.emplace_back(partition.keys);
      }
    } else if (const auto state = TRY(store::FindTrace(db, trace.progress.trace))) {
      span_count += state->span_count;
    }
    if (span_count > limits.max_trace_spans) {
      return Fail(ErrorKind::kTooLarge,
                  "trace {} has over {} spans; give each shard a trace of its own",
                  trace.progress.trace, limits.max_trace_spans);
    }
    for (const CaseBatch& batch : trace.spans.batches) keys.emplace_back(batch.first_keys);
  }
  return recorder.CheckTestLimit(db, project, keys, limits.max_tests);
}

Status RecordSpans(store::Connection& db, Recorder& recorder, const std::string& project,
                   std::span<PreparedTrace> traces, const SpanLimits& limits, Instant now) {
  ProjectUpdate update(db, recorder, project, limits.max_tests);
  std::vector<WrittenJob> written_jobs;
  for (PreparedTrace& trace : traces) TRY(RecordTrace(update, trace, now, written_jobs));
  TRY(update.UpdateRuns(now));
  for (const auto& [trace, plan, run, deduplicated] : written_jobs) {
    if (!trace->is_complete) continue;
    const TestIndex& tests = *TRY(update.OpenTests());
    trace->receipts.push_back(TRY(BuildTraceReceipt(db, tests, *plan, run, deduplicated)));
  }
  return {};
}

Status ContinueTrace(store::Connection& db, Recorder& recorder, const std::string& project,
                     TraceProgress& progress, const SpanLimits& limits, Instant now) {
  const auto state = TRY(store::LockTrace(db, progress.trace));
  progress.next_project.reset();
  if (!state || !state->stale) return {};
  ProjectUpdate update(db, recorder, project, limits.max_tests);
  TraceUpdater updater(update, *state, progress, now);
  TRY(updater.LoadIndex());
  TRY(updater.Finish());
  return update.UpdateRuns(state->updated_at);
}

Status AddTraceReceipts(store::Connection& db, Recorder& recorder, const std::string& project,
                        PreparedTrace& trace, Instant now) {
  const store::TraceState state =
      TRY(store::LockOrCreateTrace(db, trace.progress.trace, project, now));
  TraceIndex& index = recorder.trace_indexes().GetIndex(state.trace, now);
  TRY(index.Refresh(db, state));
  const TestIndex& tests = *TRY(recorder.OpenProject(db, project));
  for (const auto& [key, job_project] : trace.unreported_jobs) {
    if (job_project != project) continue;
    JobPlan plan;
    std::optional<RunId> run;
    bool deduplicated = !trace.progress.changed_jobs.contains(key);
    for (const store::StoredJob& head : TRY(index.ReadHeadRows(db, state.trace, key))) {
      const store::StoredJob job = TRY(store::ReadJob(db, head.project, head.id));
      plan.partitions.push_back(MakeReceiptPartition(job, tests.catalog()));
      deduplicated = deduplicated || job.run == RunId{};
      if (run) continue;
      run = job.run != RunId{} ? job.run
                               : TRY(store::FindRunByJobHash(db, job.project, job.content_hash));
    }
    if (!run) {
      return Fail(ErrorKind::kUnavailable, "another request changed trace {} meanwhile; try again",
                  state.trace);
    }
    trace.receipts.push_back(TRY(BuildTraceReceipt(db, tests, plan, *run, deduplicated)));
  }
  std::erase_if(trace.unreported_jobs, [&](const auto& owner) { return owner.project == project; });
  return {};
}

}  // namespace testscope::ingest
