#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/time.h"
#include "ingest/jobs/receipt.h"
#include "model/job.h"

namespace testscope::otlp {
struct Traces;
}

namespace testscope::ingest {
struct SpanUpload;
struct TraceProgress;
struct PreparedTrace;
}  // namespace testscope::ingest

namespace testscope::store {
class Database;
}

namespace testscope::app {

class WriteQueue;

// Writes jobs and spans to the history. This class is thread-safe.
class ResultWriter {
 public:
  // `max_waiting_bytes` limits the stored size of the spans of each project that wait for their
  // test.
  ResultWriter(store::Database& database, WriteQueue& write_queue, Clock clock,
               int64_t max_waiting_bytes)
      : database_(database),
        write_queue_(write_queue),
        clock_(std::move(clock)),
        max_waiting_bytes_(max_waiting_bytes) {}

  // Sanitizes, masks and records the jobs, those of each project atomically. They are durable and
  // visible when the call returns.
  Result<ingest::Receipt> SubmitJob(Job job);
  Result<std::vector<ingest::Receipt>> SubmitJobs(std::vector<Job> jobs);

  // Records spans with the same guarantees as SubmitJob.
  Result<ingest::SpanReceipt> SubmitSpans(ingest::SpanUpload upload);

  // Moves cases to their jobs in the traces that a crash or an earlier release left stale. Returns
  // the first error after trying every trace.
  Status AssembleStaleTraces();

  // Assembles stale traces, finalizes idle traces and drops spans whose wait has timed out. A
  // server calls this every minute.
  Status FinalizeIdleTraces();

 private:
  // `traces` must not be empty, and must have the same project.
  Status RecordProjectTraces(std::vector<ingest::PreparedTrace>& traces,
                             ingest::SpanReceipt& receipt);
  Status CompleteAssembly(ingest::TraceProgress& progress);

  store::Database& database_;
  WriteQueue& write_queue_;
  Clock clock_;
  int64_t max_waiting_bytes_;
};

}  // namespace testscope::app
