#include "app/core/analysis_cache.h"

#include <utility>

#include "app/reports/project_figures_cache.h"

namespace testscope::app {
namespace {

// This budget holds the digests of about 200 million results.
constexpr size_t kDigestBudgetBytes = size_t{512} << 20;

// Returns the value that is cached for `key`, or for the same period up to `max_shift` earlier, or
// null.
template <class Entry>
decltype(Entry::value) FindForPeriod(LruCache<Entry>& entries, const AnalysisCache::ReportKey& key,
                                     Millis max_shift) {
  const Entry* cached = entries.Find([&](const Entry& entry) {
    const Millis shift = key.query.until - entry.key.query.until;
    if (shift < Millis(0) || shift > max_shift) return false;
    AnalysisCache::ReportKey shifted_key = entry.key;
    shifted_key.query.until += shift;
    if (shifted_key.query.from != key.query.from) shifted_key.query.from += shift;
    return shifted_key == key;
  });
  return cached != nullptr ? cached->value : nullptr;
}

// Inserts `new_entry`, and erases the entries for earlier revisions of its project.
template <class Entry>
void InsertForRevision(LruCache<Entry>& entries, Entry new_entry) {
  entries.EraseIf([&](const Entry& entry) {
    return entry.key.project == new_entry.key.project &&
           entry.key.revision < new_entry.key.revision;
  });
  entries.Insert(std::move(new_entry));
}

}  // namespace

AnalysisCache::AnalysisCache() : project_figures_(std::make_unique<ProjectFiguresCache>()) {}

AnalysisCache::~AnalysisCache() = default;

std::shared_ptr<analysis::DigestCache> AnalysisCache::GetDigestCache(ProjectId project) {
  const MutexLock lock(mutex_);
  const ProjectDigests* cached =
      projects_.Find([&](const auto& entry) { return entry.project == project; });
  if (cached != nullptr) return cached->digests;
  return projects_.Insert({project, std::make_shared<analysis::DigestCache>(kDigestBudgetBytes)})
      .digests;
}

void AnalysisCache::EvictToBudget() {
  std::list<ProjectDigests> evicted_digests;  // Destroyed without the lock.
  const MutexLock lock(mutex_);
  const auto get_bytes = [](const ProjectDigests& entry) { return entry.digests->memory_bytes(); };
  projects_.EvictToBudget(kDigestBudgetBytes, get_bytes, /*min_entries=*/1, &evicted_digests);
}

std::shared_ptr<const analysis::Report> AnalysisCache::FindReport(const ReportKey& key,
                                                                  Millis max_shift) {
  const MutexLock lock(mutex_);
  return FindForPeriod(reports_, key, max_shift);
}

void AnalysisCache::InsertReport(ReportKey key, std::shared_ptr<const analysis::Report> report) {
  const MutexLock lock(mutex_);
  InsertForRevision(reports_, {std::move(key), std::move(report)});
}

std::shared_ptr<const analysis::TestAttributes> AnalysisCache::FindTestAttributes(
    const ReportKey& key, Millis max_shift) {
  const MutexLock lock(mutex_);
  return FindForPeriod(test_attributes_, key, max_shift);
}

void AnalysisCache::InsertTestAttributes(
    ReportKey key, std::shared_ptr<const analysis::TestAttributes> attributes) {
  const MutexLock lock(mutex_);
  InsertForRevision(test_attributes_, {std::move(key), std::move(attributes)});
}

}  // namespace testscope::app
