#include "analysis/cache/digest_cache.h"

#include <algorithm>
#include <utility>

#include "analysis/core/prefetch.h"
#include "base/parallel.h"

namespace testscope::analysis {
namespace {

struct UncachedRun {
  const Run* run = nullptr;
  RunId id{};
  size_t index = 0;  // In the runs that were requested.
  int64_t result_count = 0;
  std::shared_ptr<const RunDigest> digest;
  size_t memory_bytes = 0;  // That of `digest`.
};

// Sets the digests of `runs`, which must be sorted by id.
Status ReadDigests(const History& history, std::span<UncachedRun> runs) {
  constexpr size_t kMaxBatchRuns = 256;
  constexpr int64_t kMaxBatchResults = 500'000;
  constexpr int64_t kRunOverheadInResults = 300;
  struct Batch {
    size_t first_index = 0;  // Index into `runs`.
    std::vector<const Run*> runs;
    int64_t result_count = 0;
    Status status;
  };
  std::vector<Batch> batches;
  size_t result_count = 0;
  for (size_t i = 0; i < runs.size(); ++i) {
    if (batches.empty() || batches.back().runs.size() == kMaxBatchRuns ||
        batches.back().result_count >= kMaxBatchResults) {
      batches.push_back({.first_index = i});
    }
    batches.back().runs.push_back(runs[i].run);
    batches.back().result_count += runs[i].result_count;
    result_count += runs[i].result_count + kRunOverheadInResults;
  }
  if (batches.empty()) return {};
  RunInParallel(batches.size(), result_count, [&](TaskCounter& tasks) {
    DigestReader reader(history);
    while (const auto task = tasks.ClaimNext()) {
      Batch& batch = batches[*task];
      size_t output_index = batch.first_index;
      batch.status = history.VisitResults(batch.runs, [&](const Results& run_results) {
        UncachedRun& run = runs[output_index++];
        run.digest = std::make_shared<const RunDigest>(reader.BuildDigest(run_results));
        run.memory_bytes = run.digest->memory_bytes;
      });
    }
  });
  for (const Batch& batch : batches) TRY(Status(batch.status));
  return {};
}

}  // namespace

DigestCache::~DigestCache() {
  for (auto& [page_index, page] : pages_) {
    for (std::optional<CacheEntry>& slot : *page) {
      if (slot) evicted_->digests.push_back(std::move(slot->digest));
    }
  }
}

const DigestCache::CacheEntry* DigestCache::FindEntry(RunId run) const {
  const auto page = pages_.find(ToUnderlying(run) / kRunsPerPage);
  if (page == pages_.end()) return nullptr;
  const std::optional<CacheEntry>& slot = (*page->second)[ToUnderlying(run) % kRunsPerPage];
  return slot ? &*slot : nullptr;
}

std::vector<std::pair<RunId, const DigestCache::CacheEntry*>> DigestCache::ListEntries() const {
  std::vector<std::pair<RunId, const CacheEntry*>> entries;
  for (const auto& [page_index, page] : pages_) {
    for (size_t id = page_index * kRunsPerPage; const std::optional<CacheEntry>& slot : *page) {
      if (slot) entries.emplace_back(static_cast<RunId>(id), &*slot);
      ++id;
    }
  }
  return entries;
}

void DigestCache::EvictRun(RunId run) {
  const CacheEntry* cached = FindEntry(run);
  if (cached == nullptr) return;
  memory_bytes_ -= sizeof(CacheEntry) + cached->digest->memory_bytes;
  evicted_->digests.push_back(cached->digest);
  const auto page = pages_.find(ToUnderlying(run) / kRunsPerPage);
  (*page->second)[ToUnderlying(run) % kRunsPerPage].reset();
  if (std::ranges::none_of(*page->second, [](const auto& slot) { return slot.has_value(); }))
    pages_.erase(page);
}

void DigestCache::EvictRelinkedRuns(const Catalog& catalog) {
  if (std::ranges::equal(catalog.links(), links_)) return;
  links_.assign(catalog.links().begin(), catalog.links().end());
  absl::flat_hash_map<FingerprintId, TestId> test_by_fingerprint;
  for (const Link& link : links_) test_by_fingerprint[link.next] = catalog.test_of(link.next);

  std::vector<TestId> changed;
  for (const auto& [source_map, other_map] :
       {std::pair(&test_by_fingerprint, &test_by_fingerprint_),
        std::pair(&test_by_fingerprint_, &test_by_fingerprint)}) {
    for (const auto& [fingerprint_id, test] : *source_map) {
      const auto match = other_map->find(fingerprint_id);
      if (match == other_map->end() || match->second != test)
        changed.push_back(TestId{ToUnderlying(fingerprint_id)});
    }
  }
  const TestSet changed_fingerprints = TestSet::FromIds(std::move(changed));
  std::vector<RunId> stale_runs;
  for (const auto& [run, cached] : ListEntries()) {
    const RunDigest& digest = *cached->digest;
    if (changed_fingerprints.Intersects(digest.passed) ||
        changed_fingerprints.Intersects(digest.failed) ||
        changed_fingerprints.Intersects(digest.skipped) ||
        changed_fingerprints.Intersects(digest.linked_fingerprints)) {
      stale_runs.push_back(run);
    }
  }
  for (const RunId run : stale_runs) EvictRun(run);
  test_by_fingerprint_ = std::move(test_by_fingerprint);
}

void DigestCache::EvictToBudget() {
  if (memory_bytes_ <= budget_bytes_) return;
  std::vector<std::pair<Instant, RunId>> oldest_first;
  for (const auto& [run, cached] : ListEntries())
    oldest_first.emplace_back(cached->version.start, run);
  std::ranges::sort(oldest_first);
  // Evict down to 90% of the budget, because the timing cache references digests and must be
  // cleared on every eviction.
  for (auto oldest = oldest_first.begin(); memory_bytes_ > budget_bytes_ / 10 * 9; ++oldest)
    EvictRun(oldest->second);
  timings_->Clear();
}

Result<Digests> DigestCache::Load(const History& history, std::span<const Run* const> runs) {
  const MutexLock lock(mutex_);
  EvictRelinkedRuns(history.catalog());
  Digests digests{std::vector<const RunDigest*>(runs.size()), evicted_};
  std::vector<UncachedRun> missing_runs;
  if (pages_.empty()) missing_runs.reserve(runs.size());
  for (size_t i = 0; i < runs.size(); ++i) {
    const Run& later_run = *GetElementAhead(runs, i, 12);
    PrefetchObjects(later_run.id, later_run.start, later_run.counts.flaky, later_run.updated_at);
    const CacheEntry* cached = FindEntry(runs[i]->id);
    if (cached != nullptr && cached->version == RunVersion(*runs[i])) {
      digests.by_run_index[i] = cached->digest.get();
    } else {
      missing_runs.push_back({runs[i], runs[i]->id, i, runs[i]->counts.tests()});
    }
  }
  if (!std::ranges::is_sorted(missing_runs, {}, &UncachedRun::id))
    std::ranges::sort(missing_runs, {}, &UncachedRun::id);
  TRY(ReadDigests(history, missing_runs));
  for (UncachedRun& missing : missing_runs) {
    EvictRun(missing.id);
    digests.by_run_index[missing.index] = missing.digest.get();
    memory_bytes_ += sizeof(CacheEntry) + missing.memory_bytes;
    std::unique_ptr<Page>& page = pages_[ToUnderlying(missing.id) / kRunsPerPage];
    if (page == nullptr) page = std::make_unique<Page>();
    (*page)[ToUnderlying(missing.id) % kRunsPerPage] = {RunVersion(*missing.run),
                                                        std::move(missing.digest)};
  }
  EvictToBudget();
  if (!evicted_->digests.empty()) {
    evicted_->next_list = std::make_shared<EvictionList>();
    evicted_ = evicted_->next_list;
  }
  return digests;
}

}  // namespace testscope::analysis
