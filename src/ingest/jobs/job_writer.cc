#include "ingest/jobs/job_writer.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <set>

#include "base/hash.h"
#include "ingest/identity/masked_names.h"
#include "store/tables/job_rows.h"
#include "store/tables/jobs.h"

namespace testscope::ingest {
namespace {

store::CiKey MakeCiKey(const store::JobHeader& head, std::string_view unique_key) {
  const JobDetails& details = head.job.details;
  const Source& source = details.source;
  const std::string ci_run = source.ci_run_id.empty() ? std::string(unique_key)
                                                      : source.provider + "\n" + source.ci_run_id;
  return {ComputeHash128Hex(details.cycle + "\n" + ci_run), head.environment};
}

// Returns one more than the number of earlier jobs with the same stage and shard. Job ids increase
// over time.
Result<uint32_t> InferAttemptFromJobId(store::Connection& db, ProjectId project,
                                       const store::CiKey& ci_key, const JobDetails& details) {
  const auto numeric_sort_key = [](const std::string& id) { return std::pair(id.size(), id); };
  std::set<std::string> earlier_job_ids;
  for (const RunId run : TRY(store::ListRunAttempts(db, project, ci_key))) {
    if (TRY(IsSlotVacant(db, project, run, details))) continue;
    for (const store::StoredJob& job : TRY(store::ReadRunJobs(db, project, run))) {
      const JobDetails& other = job.header.job.details;
      if (other.stage == details.stage && other.shard == details.shard &&
          !other.ci_job_id.empty() &&
          numeric_sort_key(other.ci_job_id) < numeric_sort_key(details.ci_job_id)) {
        earlier_job_ids.insert(other.ci_job_id);
      }
    }
  }
  return std::max<uint32_t>(details.source.attempt, earlier_job_ids.size() + 1);
}

// Sets `job.attempts`. They stay in order of execution if the extras refer to that order.
Status BuildAttempts(store::Connection& db, TestIndex& index, JobPartition& partition,
                     store::StoredJob& job) {
  std::optional<bool> update_labels;
  const std::vector<FingerprintId> ids = TRY(index.ResolveFingerprints(db, partition, job.run));
  std::vector<std::pair<FingerprintId, uint32_t>> sorted_executions;
  sorted_executions.reserve(ids.size());
  for (const FingerprintId id : ids) sorted_executions.emplace_back(id, sorted_executions.size());
  if (!std::ranges::is_sorted(sorted_executions)) std::ranges::sort(sorted_executions);

  job.attempts.reserve(ids.size());
  for (size_t rank = 0; rank < ids.size(); ++rank) {
    const auto [id, execution_index] = sorted_executions[rank];
    const Properties& labels = partition.executions[execution_index].labels;
    const bool is_last_attempt = rank + 1 == ids.size() || sorted_executions[rank + 1].first != id;
    if (is_last_attempt && labels != index.catalog().fingerprint(id).labels) {
      if (!update_labels) update_labels = TRY(ShouldUpdateLabels(db, job));
      if (*update_labels) TRY(index.SetLabels(db, id, labels));
    }
    const size_t stored = partition.extras_block.empty() ? execution_index : rank;
    job.attempts.push_back(
        MakeAttempt(partition.executions[stored], ids[stored], partition.failures[stored]));
  }
  return {};
}

}  // namespace

Result<std::vector<RunId>> WriteJob(store::Connection& db, TestIndex& index, JobPlan& plan,
                                    const JobOrigin& origin, RunUpdates& updates) {
  TRY(plan.failures.Write(db, index.project().id));
  std::vector<RunId> runs;
  for (JobPartition& partition : plan.partitions) {
    store::StoredJob job{.project = index.project().id,
                         .header = partition.head,
                         .trace = std::string(origin.trace),
                         .content_hash = plan.content_hash};
    std::optional<store::CiKey> new_run_key;
    if (!origin.is_duplicate) {
      const store::CiKey key = TRY(ResolveCiKey(db, job.project, job.header, origin.unique_key));
      const uint32_t attempt = job.header.job.details.source.attempt;
      const auto stored_run = TRY(store::FindRunId(db, job.project, key, attempt));
      if (!stored_run) new_run_key = key;
      job.run = stored_run ? *stored_run : TRY(store::CreateRun(db, job.project, key, attempt));
      runs.push_back(job.run);
    }
    TRY(BuildAttempts(db, index, partition, job));
    TRY(store::InsertJobRow(db, job, {partition.extras_block, plan.coverage_block},
                            origin.position));
    // `job` lacks its coverage, which the plan has only as a block.
    if (new_run_key && plan.coverage_block.empty()) {
      updates.AddNewRun({*std::move(new_run_key), std::move(job)});
    } else if (!origin.is_duplicate) {
      updates.AddJob(job.run, *job.header.job.start, job.id);
    }
  }
  return runs;
}

Result<store::CiKey> ResolveCiKey(store::Connection& db, ProjectId project, store::JobHeader& head,
                                  std::string_view unique_key) {
  JobDetails& details = head.job.details;
  TRY(AdoptMaskedLane(db, project, head));
  store::CiKey key = MakeCiKey(head, unique_key);
  if (!details.ci_job_id.empty())
    details.source.attempt = TRY(InferAttemptFromJobId(db, project, key, details));
  return key;
}

Result<bool> ShouldUpdateLabels(store::Connection& db, const store::StoredJob& job) {
  const JobDetails& details = job.header.job.details;
  if (IsPullRequest(details.source)) return false;
  std::optional<Run> run = Run{.id = job.run,
                               .cycle = details.cycle,
                               .environment = job.header.environment,
                               .source = details.source,
                               .start = *job.header.job.start};
  const store::RunSeriesId series = store::GetRunSeriesId(*run);
  do {
    run = TRY(store::FindNextRun(db, job.project, series, *run));
  } while (run && IsPullRequest(run->source));  // The series includes passed merge queue runs.
  return !run;
}

store::Attempt MakeAttempt(const Execution& execution, FingerprintId fingerprint,
                           store::FailureId failure) {
  return {fingerprint,
          execution.verdict,
          execution.attempt,
          execution.start,
          execution.duration,
          execution.span_id,
          execution.parent_span_id,
          failure,
          std::string(execution.failure ? GetFailureHeadline(*execution.failure) : "")};
}

Result<bool> HasIndistinguishableJobs(store::Connection& db, ProjectId project, const JobPlan& plan,
                                      RunId run) {
  const store::JobHeader& head = plan.partitions.front().head;
  const JobDetails& details = head.job.details;
  if (details.source.ci_run_id.empty() || TRY(IsSlotVacant(db, project, run, details)))
    return false;
  const auto is_same_slot = [&](const store::JobHeader& other) {
    return other.environment == head.environment && other.job.details.stage == details.stage &&
           other.job.details.shard == details.shard;
  };
  // The headers rule out most runs, and are much cheaper to read than the attempts.
  const auto headers = TRY(store::ReadCiRunJobHeaders(db, project, MakeCiKey(head, "").ci_run));
  if (std::ranges::count_if(headers, is_same_slot) < 2) return false;
  absl::flat_hash_map<FingerprintId, JobId> job_by_fingerprint;
  for (const store::StoredJob& job : TRY(store::ReadRunJobs(db, project, run))) {
    if (!is_same_slot(job.header)) continue;
    for (const store::Attempt& attempt : job.attempts) {
      if (attempt.verdict != Verdict::kSkipped &&
          job_by_fingerprint.try_emplace(attempt.fingerprint, job.id).first->second != job.id)
        return true;
    }
  }
  return false;
}

}  // namespace testscope::ingest
