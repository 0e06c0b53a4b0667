#include "app/core/run_list.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/parallel.h"
#include "store/codec/record.h"
#include "store/tables/run_heads.h"

namespace testscope::app {
namespace {

constexpr size_t kRunsPerBatch = 1024;

std::pair<Instant, RunId> GetRunOrder(const Run* run) { return {run->start, run->id}; }

Status LoadRunBatch(store::Connection& db, std::mutex& db_mutex, ProjectId project,
                    store::RunIdRange ids, std::vector<Run>& batch) {
  std::unique_lock lock(db_mutex);
  const std::vector<std::string> heads = TRY(store::ReadRunHeads(db, project, ids));
  lock.unlock();
  batch.reserve(heads.size());
  for (const std::string& head : heads) batch.push_back(TRY(store::DecodeRecord<Run>(head)));
  return {};
}

}  // namespace

Result<SharedRunList> SharedRunList::Load(store::Connection& db, ProjectId project) {
  constexpr size_t kRunCostInResults = 100;
  const store::RunIdRange ids = TRY(store::FindRunIdRange(db, project));
  const size_t id_count = ids.end - ids.begin;
  std::vector<std::vector<Run>> batches((id_count + kRunsPerBatch - 1) / kRunsPerBatch);
  std::mutex db_mutex;
  TRY(ForEachInParallel(batches.size(), id_count * kRunCostInResults, [&](size_t index) {
    const int64_t begin = ids.begin + static_cast<int64_t>(index * kRunsPerBatch);
    return LoadRunBatch(db, db_mutex, project, {begin, begin + int64_t{kRunsPerBatch}},
                        batches[index]);
  }));
  SharedRunList list;
  list.AddBatches(std::move(batches));
  return list;
}

SharedRunList SharedRunList::WithChanges(std::vector<Run> changed_runs) const {
  SharedRunList list = *this;
  list.RemoveRuns(changed_runs);
  std::vector<std::vector<Run>> batches;
  batches.push_back(std::move(changed_runs));
  // Copying the runs into new batches frees the replaced ones and keeps the list of batches short.
  const bool needs_compaction = list.replaced_count_ + batches_.size() > runs_.size() / 8 + 64;
  if (needs_compaction) {
    for (size_t index = 0; index < list.runs_.size(); ++index) {
      if (index % kRunsPerBatch == 0)
        batches.emplace_back().reserve(std::min(kRunsPerBatch, list.runs_.size() - index));
      batches.back().push_back(*list.runs_[index]);
    }
    list = SharedRunList();
  }
  list.AddBatches(std::move(batches));
  return list;
}

void SharedRunList::AddBatches(std::vector<std::vector<Run>> batches) {
  // The keys are copied, because comparing through the pointers would miss the CPU cache.
  std::vector<std::pair<std::pair<Instant, RunId>, const Run*>> added_runs;
  for (std::vector<Run>& batch : batches) {
    if (batch.empty()) continue;
    batches_.push_back(std::make_shared<const std::vector<Run>>(std::move(batch)));
    for (const Run& run : *batches_.back()) {
      added_runs.emplace_back(GetRunOrder(&run), &run);
      max_id_ = std::max(max_id_, run.id);
    }
  }
  if (added_runs.empty()) return;
  if (!std::ranges::is_sorted(added_runs)) std::ranges::sort(added_runs);
  const ptrdiff_t old_count = std::ssize(runs_);
  const ptrdiff_t unmoved_count =
      std::ranges::lower_bound(runs_, added_runs.front().first, {}, GetRunOrder) - runs_.begin();
  runs_.reserve(runs_.size() + added_runs.size());
  for (const auto& [order, run] : added_runs) runs_.push_back(run);
  std::ranges::inplace_merge(runs_.begin() + unmoved_count, runs_.begin() + old_count, runs_.end(),
                             {}, GetRunOrder);
}

void SharedRunList::RemoveRuns(std::span<const Run> changed_runs) {
  absl::flat_hash_set<RunId> ids;
  for (const Run& run : changed_runs) {
    if (run.id <= max_id_) ids.insert(run.id);
  }
  // The search starts at the end, because most changes are to recent runs.
  auto first_searched = runs_.end();
  while (first_searched != runs_.begin() && !ids.empty()) {
    if (ids.erase((*--first_searched)->id) == 0) continue;
    *first_searched = nullptr;
    ++replaced_count_;
  }
  runs_.erase(std::remove(first_searched, runs_.end(), nullptr), runs_.end());
}

}  // namespace testscope::app
