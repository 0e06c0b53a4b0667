#include "app/upload/result_writer.h"

#include <map>

#include "app/core/write_queue.h"
#include "app/upload/memory_limit.h"
#include "ingest/jobs/sanitize.h"
#include "ingest/spans/pending_span_limit.h"
#include "ingest/spans/trace_finalizer.h"
#include "ingest/spans/trace_recorder.h"

namespace testscope::app {
namespace {

// Runs `work` if `check` succeeds. A refusal by `check` does not roll the transaction back, because
// that would discard the writer's caches for each refused request.
Status RunIfWithinLimits(WriteQueue& queue, std::string_view project, const WriteQueue::Work& check,
                         const WriteQueue::Work& work) {
  Status check_status;
  TRY(queue.Run(project, [&](store::Connection& db, ingest::Recorder& recorder) -> Status {
    check_status = check(db, recorder);
    if (check_status) return work(db, recorder);
    return check_status.error().kind == ErrorKind::kTooLarge ? Status() : check_status;
  }));
  return check_status;
}

ingest::SpanLimits GetSpanLimits(int64_t max_waiting_bytes) {
  const MemoryBudget budget = DivideMemory(ReadUsableMemoryBytes());
  return {max_waiting_bytes, budget.max_trace_spans, budget.max_tests};
}

}  // namespace

Result<ingest::Receipt> ResultWriter::SubmitJob(Job job) {
  std::vector<Job> jobs;
  jobs.push_back(std::move(job));
  return TRY(SubmitJobs(std::move(jobs))).front();
}

Result<std::vector<ingest::Receipt>> ResultWriter::SubmitJobs(std::vector<Job> jobs) {
  const Instant received_at = clock_();
  std::vector<ingest::JobPlan> plans;
  std::map<std::string, std::vector<size_t>> indexes_by_project;
  for (Job& job : jobs) {
    TRY(ingest::Sanitize(job));
    const std::string project = job.details.project;
    indexes_by_project[project].push_back(plans.size());
    plans.push_back(ingest::PlanJob(std::move(job), received_at));
    TRY(plans.back().failures.CompressNew(database_, project));
  }
  const size_t max_tests = DivideMemory(ReadUsableMemoryBytes()).max_tests;
  std::vector<ingest::Receipt> receipts(plans.size());
  for (const auto& [project, indexes] : indexes_by_project) {
    std::vector<std::span<const ingest::TestKey>> keys;
    for (const size_t index : indexes) {
      for (const auto& partition : plans[index].partitions) keys.emplace_back(partition.keys);
    }
    const auto check = [&](store::Connection& db, ingest::Recorder& recorder) {
      return recorder.CheckTestLimit(db, project, keys, max_tests);
    };
    const auto record = [&](store::Connection& db, ingest::Recorder& recorder) -> Status {
      for (const size_t index : indexes)
        receipts[index] = TRY(recorder.RecordJob(db, plans[index], received_at));
      return {};
    };
    TRY(RunIfWithinLimits(write_queue_, project, check, record));
  }
  return receipts;
}

Result<ingest::SpanReceipt> ResultWriter::SubmitSpans(ingest::SpanUpload upload) {
  std::map<std::string, std::vector<ingest::PreparedTrace>> traces_by_project;
  auto prepared_traces = TRY(ingest::PrepareTraces(database_, std::move(upload.traces), clock_()));
  for (ingest::PreparedTrace& trace : prepared_traces) {
    auto& traces = traces_by_project[trace.project];
    traces.push_back(std::move(trace));
  }
  for (auto& [project, traces] : traces_by_project)
    TRY(RecordProjectTraces(traces, upload.receipt));
  return std::move(upload.receipt);
}

Status ResultWriter::RecordProjectTraces(std::vector<ingest::PreparedTrace>& traces,
                                         ingest::SpanReceipt& receipt) {
  const std::string project = traces.front().project;
  const ingest::SpanLimits limits = GetSpanLimits(max_waiting_bytes_);
  const auto check = [&](store::Connection& db, ingest::Recorder& recorder) {
    return ingest::CheckSpanLimits(db, recorder, project, traces, limits);
  };
  const auto record = [&](store::Connection& db, ingest::Recorder& recorder) -> Status {
    TRY(ingest::LimitPendingSpans(db, project, limits.max_waiting_bytes, clock_(), traces,
                                  receipt));
    return ingest::RecordSpans(db, recorder, project, traces, limits, clock_());
  };
  TRY(RunIfWithinLimits(write_queue_, project, check, record));
  for (ingest::PreparedTrace& trace : traces) {
    TRY(CompleteAssembly(trace.progress));
    while (!trace.unreported_jobs.empty()) {
      const std::string job_project = trace.unreported_jobs.begin()->project;
      TRY(write_queue_.Run(job_project, [&](store::Connection& db, ingest::Recorder& recorder) {
        return ingest::AddTraceReceipts(db, recorder, job_project, trace, clock_());
      }));
    }
    receipt.jobs.append_range(trace.receipts);
  }
  return {};
}

Status ResultWriter::CompleteAssembly(ingest::TraceProgress& progress) {
  // A transaction makes no progress if its project has nothing to do, and then names one that has.
  constexpr int kMaxIdleTransactions = 8;
  for (int idle_count = 0; progress.next_project;) {
    if (idle_count == kMaxIdleTransactions) {
      return Fail(ErrorKind::kCorrupt, "the cases of trace {} cannot be assigned to their jobs",
                  progress.trace);
    }
    const std::string project = *progress.next_project;
    const size_t step_count = progress.step_count;
    const ingest::SpanLimits limits = GetSpanLimits(max_waiting_bytes_);
    TRY(write_queue_.Run(project, [&](store::Connection& db, ingest::Recorder& recorder) {
      return ingest::ContinueTrace(db, recorder, project, progress, limits, clock_());
    }));
    idle_count = progress.step_count == step_count ? idle_count + 1 : 0;
  }
  return {};
}

Status ResultWriter::AssembleStaleTraces() {
  const auto stale_traces = TRY(store::ListStaleTraces(*TRY(database_.BeginRead())));
  Status first_error;
  for (const store::TraceState& state : stale_traces) {
    ingest::TraceProgress progress{state.trace, state.scope};
    Status status = AddErrorContext("trace " + state.trace, CompleteAssembly(progress));
    if (first_error) first_error = std::move(status);
  }
  return first_error;
}

Status ResultWriter::FinalizeIdleTraces() {
  Status assembly_status = AssembleStaleTraces();
  TRY(ingest::FinalizeIdleTraces(database_, clock_()));
  return assembly_status;
}

}  // namespace testscope::app
