#include "ingest/spans/segmented_job.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "ingest/jobs/job_writer.h"
#include "ingest/jobs/recorder.h"
#include "ingest/runs/verdicts.h"
#include "ingest/spans/trace_plan.h"
#include "store/codec/block.h"
#include "store/tables/jobs.h"

namespace testscope::ingest {
namespace {

// Adds `attempts` to the counts and sums of `totals` if `sign` is 1, and subtracts them if it is
// -1.
void CountSegmentAttempts(std::span<const store::Attempt> attempts, int sign,
                          store::SegmentTotals& totals) {
  for (const store::Attempt& attempt : attempts) {
    totals.attempt_count += sign;
    if (attempt.parent_span_id != 0) totals.parented_count += sign;
    totals.test_time += sign * attempt.duration;
  }
}

void ExtendTimeBounds(std::span<const store::Attempt> attempts, store::SegmentTotals& totals) {
  for (const store::Attempt& attempt : attempts) {
    if (!attempt.start) continue;
    totals.first_start = std::min(*attempt.start, totals.first_start.value_or(Instant::max()));
    totals.last_end = std::max(totals.last_end, std::optional(*attempt.start + attempt.duration));
  }
}

std::vector<TestKey> MakeNameKeys(std::string_view cycle, std::span<const Execution> cases) {
  std::vector<TestKey> keys;
  keys.reserve(cases.size());
  for (const Execution& execution : cases) keys.push_back(MakeNameKey(cycle, execution.name));
  return keys;
}

}  // namespace

// All attempts of one partition that have certain names. An attempt's duplicate index, and so its
// fingerprint, depends on these and on no others.
class SegmentedJob::Namesakes {
 public:
  explicit Namesakes(const TraceContext& context) : context_(context) {}

  Status Load(const store::StoredJob& head, std::span<const Execution> cases,
              std::span<const TestKey> name_keys) {
    absl::flat_hash_map<FingerprintId, TestKey> names_by_id;
    std::set<JobId> row_ids;
    for (const auto& [execution, name_key] : std::views::zip(cases, name_keys)) {
      for (uint32_t duplicate_index = 1;; ++duplicate_index) {
        const FingerprintId id = context_.tests.FindFingerprint(
            MakeDuplicateKey(name_key, duplicate_index), execution.name.file_path);
        const auto segments = context_.index.GetSegments({head.project, head.id}, id);
        if (segments.empty() || !names_by_id.try_emplace(id, name_key).second) break;
        row_ids.insert(segments.begin(), segments.end());
      }
    }
    for (const JobId id : row_ids) {
      auto row = TRY(store::FindTraceRow(context_.db, head.trace, {head.project, id}));
      if (!row || row->header.segment_of != head.id) continue;
      for (store::Attempt& attempt : rows_.emplace(id, *std::move(row)).first->second.attempts) {
        if (const auto name = names_by_id.find(attempt.fingerprint); name != names_by_id.end())
          entries_.push_back({&attempt, name->second, id});
      }
    }
    SortEntries();
    return {};
  }

  // Returns for each of `cases` whether it repeats a stored or earlier one. A finalized case has no
  // span id, so it is recognized by its name, verdict and times, and gets its id back.
  std::vector<bool> FindRepeatedCases(std::span<const Execution> cases,
                                      std::span<const TestKey> name_keys) {
    absl::flat_hash_set<uint64_t> span_ids;
    span_ids.reserve(entries_.size() + cases.size());
    std::multimap<std::pair<TestKey, std::array<uint64_t, 5>>, const Entry*> finalized_entries;
    for (const Entry& entry : entries_) {
      span_ids.insert(entry.attempt->span_id);
      if (entry.attempt->span_id == 0)
        finalized_entries.insert({{entry.name_key, MakeCaseSortKey(*entry.attempt)}, &entry});
    }
    std::vector<bool> is_repeated(cases.size());
    for (size_t index = 0; index < cases.size(); ++index) {
      const uint64_t span_id = cases[index].span_id;
      if (span_id == 0) continue;
      is_repeated[index] = !span_ids.insert(span_id).second;
      if (is_repeated[index] || finalized_entries.empty()) continue;
      store::Attempt finalized = MakeAttempt(cases[index], {}, {});
      finalized.span_id = 0;
      if (const auto node =
              finalized_entries.extract({name_keys[index], MakeCaseSortKey(finalized)})) {
        node.mapped()->attempt->span_id = span_id;
        changed_rows_.insert(node.mapped()->row);
        is_repeated[index] = true;
      }
    }
    return is_repeated;
  }

  void RemoveRow(JobId row) {
    std::erase_if(entries_, [&](const Entry& entry) { return entry.row == row; });
  }

  // Adds the attempts of the new `segment`, whose cases are those of `batch`, and assigns the
  // fingerprints of all attempts again.
  Status AddSegment(const store::StoredJob& head, CaseBatch& batch, store::StoredJob& segment) {
    for (size_t index = 0; index < batch.cases.size(); ++index)
      entries_.push_back({&segment.attempts[index], batch.name_keys[index]});
    SortEntries();
    const std::vector<uint32_t> duplicate_indexes = ComputeDuplicateIndexes();
    for (const auto& [entry, duplicate_index] : std::views::zip(entries_, duplicate_indexes)) {
      if (entry.row == JobId{})
        batch.cases[entry.attempt - segment.attempts.data()].name.duplicate_index = duplicate_index;
    }
    JobPartition partition;
    partition.executions.reserve(batch.cases.size() + 1);
    // The case before the batch is the predecessor of its first test.
    if (const FingerprintId last = head.header.segments->last_fingerprint; last != FingerprintId{})
      AppendStoredName(last, context_.tests.catalog().fingerprint(last).name.duplicate_index,
                       partition);
    const size_t offset = partition.executions.size();
    for (const auto& [execution, name_key] : std::views::zip(batch.cases, batch.name_keys)) {
      partition.keys.push_back(MakeDuplicateKey(name_key, execution.name.duplicate_index));
      partition.executions.push_back(std::move(execution));
    }
    const std::vector<FingerprintId> ids = TRY(ResolveFingerprints(head, partition));
    for (size_t index = 0; index < batch.cases.size(); ++index) {
      segment.attempts[index].fingerprint = ids[offset + index];
      batch.cases[index] = std::move(partition.executions[offset + index]);
    }
    return RenumberStoredAttempts(head, duplicate_indexes);
  }

  std::vector<uint32_t> ComputeDuplicateIndexes() const {
    std::vector<NamedAttempt> attempts;
    attempts.reserve(entries_.size());
    for (const Entry& entry : entries_)
      attempts.push_back({entry.name_key, entry.attempt->number, entry.attempt->verdict});
    return AssignDuplicateIndexes(attempts);
  }

  Status RenumberStoredAttempts(const store::StoredJob& head,
                                std::span<const uint32_t> duplicate_indexes) {
    const Catalog& catalog = context_.tests.catalog();
    JobPartition partition;
    std::vector<store::Attempt*> attempts;
    for (const auto& [entry, duplicate_index] : std::views::zip(entries_, duplicate_indexes)) {
      const FingerprintId id = entry.attempt->fingerprint;
      if (catalog.fingerprint(id).name.duplicate_index == duplicate_index) continue;
      AppendStoredName(id, duplicate_index, partition);
      attempts.push_back(entry.attempt);
      changed_rows_.insert(entry.row);
    }
    if (attempts.empty()) return {};
    const std::vector<FingerprintId> ids = TRY(ResolveFingerprints(head, partition));
    for (const auto& [attempt, id] : std::views::zip(attempts, ids)) attempt->fingerprint = id;
    return {};
  }

  Status SaveChangedRows() const {
    for (const JobId id : changed_rows_) {
      TRY(store::UpdateAttempts(context_.db, rows_.at(id), context_.state.position));
      context_.index.AddJobRow(rows_.at(id));
    }
    return {};
  }

  Results FoldResults() const {
    std::vector<const store::Attempt*> sorted;
    sorted.reserve(entries_.size());
    for (const Entry& entry : entries_) sorted.push_back(entry.attempt);
    std::ranges::stable_sort(sorted, {}, &store::Attempt::fingerprint);
    std::vector<store::Attempt> attempts;
    attempts.reserve(sorted.size());
    for (const store::Attempt* attempt : sorted) attempts.push_back(*attempt);
    return FoldAttempts(attempts);
  }

  absl::flat_hash_map<FingerprintId, const store::Attempt*> FindLastAttempts() const {
    absl::flat_hash_map<FingerprintId, const store::Attempt*> attempts;
    for (const Entry& entry : entries_) attempts[entry.attempt->fingerprint] = entry.attempt;
    return attempts;
  }

 private:
  struct Entry {
    store::Attempt* attempt;
    TestKey name_key;
    JobId row{};  // 0 for an attempt of the new segment.
  };

  void SortEntries() {
    const auto get_key = [](const Entry& entry) { return MakeCaseSortKey(*entry.attempt); };
    if (!std::ranges::is_sorted(entries_, {}, get_key))
      std::ranges::stable_sort(entries_, {}, get_key);
  }

  void AppendStoredName(FingerprintId id, uint32_t duplicate_index, JobPartition& partition) const {
    const Fingerprint& fingerprint = context_.tests.catalog().fingerprint(id);
    partition.executions.push_back({.name = fingerprint.name, .labels = fingerprint.labels});
    partition.executions.back().name.duplicate_index = duplicate_index;
    partition.keys.push_back(
        MakeDuplicateKey(MakeNameKey(fingerprint.cycle, fingerprint.name), duplicate_index));
  }

  Result<std::vector<FingerprintId>> ResolveFingerprints(const store::StoredJob& head,
                                                         JobPartition& partition) const {
    TRY(CheckTestLimit(context_.tests, std::array{std::span<const TestKey>(partition.keys)},
                       context_.max_tests));
    partition.head = head.header;
    return context_.tests.ResolveFingerprints(context_.db, partition, head.run);
  }

  const TraceContext& context_;
  std::map<JobId, store::StoredJob> rows_;
  std::vector<Entry> entries_;  // In order of execution.
  std::set<JobId> changed_rows_;
};

SegmentedJob::SegmentedJob(const TraceContext& context, TraceJob source)
    : context_(&context),
      source_(std::move(source)),
      infers_start_(!source_.job.start),
      infers_duration_(!source_.job.duration) {}

Result<std::optional<SegmentedJob>> SegmentedJob::Open(const TraceContext& context,
                                                       const JobKey& key) {
  std::optional<SegmentedJob> job;
  auto rows = TRY(context.index.ReadHeadRows(context.db, context.state.trace, key));
  for (store::StoredJob& row : rows) {
    const store::JobHeader& header = row.header;
    if (!job) job.emplace(context, TraceJob{header.job, header.resource, header.run_span_id});
    if (!header.segments) TRY(job->ConvertToSegments(row));
    job->infers_start_ = header.segments->infers_start;
    job->infers_duration_ = header.segments->infers_duration;
    job->partitions_[header.environment] = {row, header, row.run};
  }
  return job;
}

Status SegmentedJob::ConvertToSegments(store::StoredJob& row) {
  const auto& [db, tests, index, run_updates, state, max_tests] = *context_;
  const bool has_run_span = row.header.run_span_id != 0;
  store::SegmentTotals totals{.infers_start = !has_run_span, .infers_duration = !has_run_span};
  if (!row.attempts.empty()) {
    CountSegmentAttempts(row.attempts, 1, totals);
    ExtendTimeBounds(row.attempts, totals);
    totals.failed_test_count =
        CountVerdicts(FoldAttempts(TRY(store::ReadJob(db, row.project, row.id)).attempts)).failed;
    for (const store::Attempt& attempt : row.attempts) {
      totals.content_sum +=
          HashExecution(TRY(store::ReadExecution(db, row.project, attempt, tests.catalog())));
    }
    totals.last_fingerprint =
        std::ranges::max(row.attempts, {}, store::MakeCaseSortKey).fingerprint;
    store::StoredJob segment{.attempts = std::exchange(row.attempts, {})};
    store::MarkAsSegment(row, segment);
    const std::string extras = TRY(store::ReadRowExtrasBlock(db, {row.project, row.id}));
    TRY(store::InsertJobRow(db, segment, {.extras = extras}, state.position));
    index.AddJobRow(segment);
    index.unchecked_rows().insert({segment.project, segment.id});
  }
  row.header.segments = totals;
  TRY(store::ReplaceJobRow(db, {row.project, row.id}, row.header, store::EncodeAttempts({}), ""));
  return store::UpdateJobHeader(db, row, state.position);
}

bool SegmentedJob::CanBecome(const TraceJob& source) const {
  const JobDetails& old_details = source_.job.details;
  const JobDetails& details = source.job.details;
  return details.project == old_details.project && details.cycle == old_details.cycle &&
         details.environment == old_details.environment;
}

void SegmentedJob::Become(TraceJob source) {
  context_->index.held_jobs().erase({0, HashResource(source_.resource)});
  source_ = std::move(source);
  infers_start_ = !source_.job.start;
  infers_duration_ = !source_.job.duration;
  has_new_details_ = true;
}

Result<bool> SegmentedJob::AddCases(CaseBatch& batch) {
  const JobDetails& details = source_.job.details;
  const std::string environment =
      MergeEnvironments(details.environment, batch.cases.front().environment);
  if (details.cycle != batch.resource.cycle)
    batch.name_keys = MakeNameKeys(details.cycle, batch.cases);
  Namesakes namesakes(*context_);
  if (const auto stored = partitions_.find(environment); stored != partitions_.end())
    TRY(namesakes.Load(stored->second.head, batch.cases, batch.name_keys));
  const std::vector<bool> is_repeated = namesakes.FindRepeatedCases(batch.cases, batch.name_keys);
  if (std::ranges::contains(is_repeated, true)) {
    std::vector<Execution> new_cases;
    for (size_t index = 0; index < batch.cases.size(); ++index) {
      if (!is_repeated[index]) new_cases.push_back(std::move(batch.cases[index]));
    }
    if (new_cases.empty()) return namesakes.SaveChangedRows().transform([] { return false; });
    batch = PlanCaseBatch(batch.resource, std::move(new_cases));
    batch.name_keys = MakeNameKeys(details.cycle, batch.cases);
  }

  Partition& partition = *TRY(GetPartition(environment));
  if (partition.head.run == RunId{}) TRY(AssignRun(partition));
  store::StoredJob segment;
  store::MarkAsSegment(partition.head, segment);
  segment.attempts.reserve(batch.cases.size());
  for (const auto& [execution, failure] : std::views::zip(batch.cases, batch.failures))
    segment.attempts.push_back(MakeAttempt(execution, {}, failure));
  ResultsChange& change = partition.changes.emplace_back(namesakes.FoldResults());
  TRY(namesakes.AddSegment(partition.head, batch, segment));
  change.after = namesakes.FoldResults();
  TRY(UpdateLabels(partition, namesakes, batch, segment));
  TRY(namesakes.SaveChangedRows());
  TRY(batch.failure_blocks.Write(context_->db, segment.project));
  TRY(store::InsertJobRow(context_->db, segment, {.extras = batch.extras_block},
                          context_->state.position));
  context_->index.AddJobRow(segment);
  context_->index.WatchRow(segment, HashResource(source_.resource));

  store::SegmentTotals& totals = *partition.head.header.segments;
  CountSegmentAttempts(segment.attempts, 1, totals);
  ExtendTimeBounds(segment.attempts, totals);
  totals.failed_test_count +=
      CountVerdicts(change.after).failed - CountVerdicts(change.before).failed;
  totals.content_sum += batch.content_sum;
  totals.last_fingerprint = segment.attempts.back().fingerprint;
  return true;
}

Status SegmentedJob::UpdateLabels(const Partition& partition, const Namesakes& namesakes,
                                  const CaseBatch& batch, const store::StoredJob& segment) {
  absl::flat_hash_map<FingerprintId, const store::Attempt*> last_attempts;
  for (const auto& [execution, attempt] : std::views::zip(batch.cases, segment.attempts)) {
    if (execution.labels == context_->tests.catalog().fingerprint(attempt.fingerprint).labels)
      continue;
    if (last_attempts.empty()) {
      if (!TRY(ShouldUpdateLabels(context_->db, partition.head))) return {};
      last_attempts = namesakes.FindLastAttempts();
    }
    if (last_attempts[attempt.fingerprint] == &attempt)
      TRY(context_->tests.SetLabels(context_->db, attempt.fingerprint, execution.labels));
  }
  return {};
}

Result<store::CaseSpans> SegmentedJob::TakeSegment(const store::StoredJob& segment) {
  const auto& [db, tests, index, run_updates, state, max_tests] = *context_;
  const auto entry = std::ranges::find(partitions_, segment.header.segment_of,
                                       [](const auto& pair) { return pair.second.head.id; });
  if (entry == partitions_.end())
    return Fail(ErrorKind::kCorrupt, "row {} of the jobs has no head", ToUnderlying(segment.id));
  Partition& partition = entry->second;
  store::SegmentTotals& totals = *partition.head.header.segments;
  std::vector<Execution> cases;
  cases.reserve(segment.attempts.size());
  for (const store::Attempt& attempt : segment.attempts) {
    cases.push_back(TRY(store::ReadExecution(db, segment.project, attempt, tests.catalog())));
    cases.back().environment = entry->first;
    totals.content_sum -= HashExecution(cases.back());
    index.RemoveCase(attempt.span_id);
  }
  auto extras = TRY(store::ReadRowExtras(db, {segment.project, segment.id}));
  for (store::AttemptExtras& attempt_extras : extras)
    store::SwapExtras(attempt_extras, cases.at(attempt_extras.index));

  Namesakes namesakes(*context_);
  TRY(namesakes.Load(partition.head, cases, MakeNameKeys(source_.job.details.cycle, cases)));
  totals.failed_test_count -= CountVerdicts(namesakes.FoldResults()).failed;
  namesakes.RemoveRow(segment.id);
  TRY(namesakes.RenumberStoredAttempts(partition.head, namesakes.ComputeDuplicateIndexes()));
  totals.failed_test_count += CountVerdicts(namesakes.FoldResults()).failed;
  CountSegmentAttempts(segment.attempts, -1, totals);
  TRY(namesakes.SaveChangedRows());
  TRY(store::DeleteJobRow(db, {segment.project, segment.id}));
  partition.requires_refresh = true;
  return store::CaseSpans{source_.resource, std::move(cases)};
}

Status SegmentedJob::RecomputeTimeBounds() {
  for (auto& [environment, partition] : partitions_) {
    store::StoredJob& head = partition.head;
    store::SegmentTotals& totals = *head.header.segments;
    totals.first_start = totals.last_end = std::nullopt;
    ExtendTimeBounds(TRY(store::ReadJob(context_->db, head.project, head.id)).attempts, totals);
  }
  return {};
}

Result<SegmentedJob::Partition*> SegmentedJob::GetPartition(const std::string& environment) {
  const auto [entry, inserted] = partitions_.try_emplace(environment);
  Partition& partition = entry->second;
  if (!inserted) return &partition;
  partition.head = {.project = context_->tests.project().id,
                    .header = {.environment = environment, .segments = store::SegmentTotals()},
                    .trace = context_->state.trace};
  partition.head.header.job = InferTimes();
  TRY(AssignRun(partition));
  TRY(store::InsertJobRow(context_->db, partition.head, {}, context_->state.position));
  partition.stored_run = partition.head.run;
  return &partition;
}

Status SegmentedJob::AssignRun(Partition& partition) {
  store::StoredJob& head = partition.head;
  const store::CiKey key = TRY(
      ResolveCiKey(context_->db, head.project, head.header, MakeUniqueJobKey(head.trace, source_)));
  const uint32_t attempt = head.header.job.details.source.attempt;
  source_.job.details.source.attempt = attempt;
  // The run keeps its id when the run span supplies details that the resource lacked.
  if (head.run != RunId{} &&
      TRY(store::RekeyRun(context_->db, head.project, head.run, head.id, key, attempt))) {
    partition.requires_refresh = true;
    return {};
  }
  head.run = TRY(store::EnsureRun(context_->db, head.project, key, attempt));
  return {};
}

// A job with a run span but no cases keeps one partition, in its own environment.
Status SegmentedJob::DeleteEmptyPartitions() {
  const auto has_attempts = [](const auto& entry) {
    return entry.second.head.header.segments->attempt_count > 0;
  };
  const store::StoredJob* kept_head = nullptr;
  if (source_.run_span_id != 0 && std::ranges::none_of(partitions_, has_attempts))
    kept_head = &TRY(GetPartition(MergeEnvironments(source_.job.details.environment, "")))->head;
  for (auto entry = partitions_.begin(); entry != partitions_.end();) {
    const store::StoredJob& head = entry->second.head;
    if (has_attempts(*entry) || &head == kept_head) {
      ++entry;
      continue;
    }
    TRY(store::DeleteJobRow(context_->db, {head.project, head.id}));
    if (head.run != RunId{}) context_->run_updates.RequireRefresh(head.run, *head.header.job.start);
    entry = partitions_.erase(entry);
  }
  return {};
}

Job SegmentedJob::InferTimes() const {
  std::optional<Instant> first_start;
  std::optional<Instant> last_end;
  Millis test_time{};
  for (const auto& [environment, partition] : partitions_) {
    const store::SegmentTotals& totals = *partition.head.header.segments;
    if (totals.first_start)
      first_start = std::min(*totals.first_start, first_start.value_or(Instant::max()));
    last_end = std::max(last_end, totals.last_end);
    test_time += totals.test_time;
  }
  Job job = source_.job;
  if (infers_start_)
    job.start = first_start.value_or(job.start.value_or(context_->state.updated_at));
  if (infers_duration_)
    job.duration = source_.run_span_id == 0 && last_end ? *last_end - *job.start : test_time;
  return job;
}

std::string SegmentedJob::ComputeContentHash(const Job& job) const {
  std::map<std::string, uint64_t> sums_by_environment;
  bool has_cases = false;
  for (const auto& [environment, partition] : partitions_) {
    sums_by_environment[environment] = partition.head.header.segments->content_sum;
    has_cases = has_cases || partition.head.header.segments->attempt_count > 0;
  }
  auto special_hash = FindSpecialJobHash(context_->state.trace, source_, has_cases);
  return special_hash ? *std::move(special_hash) : HashJobContent(job, sums_by_environment);
}

Status SegmentedJob::Save(Hold hold) {
  TRY(DeleteEmptyPartitions());
  if (partitions_.empty()) return {};
  const Job job = InferTimes();
  std::vector<PartitionOutcome> outcomes;
  bool has_parented_case = false;
  for (auto& [environment, partition] : partitions_) {
    const store::SegmentTotals& totals = *partition.head.header.segments;
    outcomes.push_back({&partition.head.header, totals.test_time, totals.failed_test_count});
    has_parented_case = has_parented_case || totals.parented_count > 0;
  }
  CompleteJobHeads(job, outcomes);

  // Holding a job that waits for its run span would change nothing, but cost a write to release it.
  const bool has_all_spans = source_.run_span_id != 0 || !has_parented_case;
  // The job's rows have the unique hash while it is held, so that it cannot match itself here.
  const std::string unique_hash = MakeUniqueJobHash(context_->state.trace, source_);
  const std::string hash = hold == Hold::kYes ? unique_hash : ComputeContentHash(job);
  const bool is_duplicate =
      hash != unique_hash &&
      TRY(store::FindRunByJobHash(context_->db, context_->tests.project().id, hash));
  for (auto& [environment, partition] : partitions_) {
    store::JobHeader& header = partition.head.header;
    header.finished = hold == Hold::kNo && has_all_spans;
    header.run_span_id = source_.run_span_id;
    header.resource = source_.resource;
    header.segments->infers_start = infers_start_;
    header.segments->infers_duration = infers_duration_;
    header.segments->is_held = hold == Hold::kYes && has_all_spans;
    partition.head.content_hash = hash;
    if (is_duplicate) {
      partition.head.run = {};
    } else if (has_new_details_ || partition.head.run == RunId{}) {
      TRY(AssignRun(partition));
    }
    TRY(SavePartition(partition));
  }
  return {};
}

Status SegmentedJob::SavePartition(Partition& partition) {
  const auto& [db, tests, index, run_updates, state, max_tests] = *context_;
  const store::StoredJob& head = partition.head;
  const Instant start = *head.header.job.start;
  TRY(store::UpdateJobHeader(db, head, state.position));
  index.AddJobRow(head);
  if (head.run != partition.stored_run) {
    TRY(store::UpdateSegmentRuns(db, head));
    if (partition.stored_run != RunId{}) run_updates.RequireRefresh(partition.stored_run, start);
  }
  if (head.run == RunId{}) return {};
  if (partition.requires_refresh) {
    run_updates.RequireRefresh(head.run, start);
  } else if (head.run != partition.stored_run || !partition.stored_header) {
    run_updates.AddJob(head.run, start, head.id);
  } else {
    run_updates.ChangeJob(head, *partition.stored_header, std::move(partition.changes));
  }
  return {};
}

}  // namespace testscope::ingest
