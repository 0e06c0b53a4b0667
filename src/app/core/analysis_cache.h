#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "analysis/cache/digest_cache.h"
#include "analysis/summary/report.h"
#include "base/lru_cache.h"
#include "base/mutex.h"
#include "model/ids.h"

namespace testscope::analysis {
struct TestAttributes;
}  // namespace testscope::analysis

namespace testscope::app {

class ProjectFiguresCache;

// Caches digests and reports between requests. All entries can be recomputed, and the total size is
// bounded. This class is thread-safe.
class AnalysisCache {
 public:
  struct ReportKey {
    ProjectId project{};
    int64_t revision = 0;
    analysis::Query query;
    std::string title;

    bool operator==(const ReportKey&) const = default;
  };

  AnalysisCache();
  ~AnalysisCache();

  ProjectFiguresCache& project_figures() { return *project_figures_; }

  std::shared_ptr<analysis::DigestCache> GetDigestCache(ProjectId project);
  // Evicts the digests of the least recently used projects until the rest fit the memory budget.
  void EvictToBudget();

  // Returns the cached report for `key`, or for the same period up to `max_shift` earlier, or null.
  // Only the most recently used reports are cached.
  std::shared_ptr<const analysis::Report> FindReport(const ReportKey& key, Millis max_shift);
  void InsertReport(ReportKey key, std::shared_ptr<const analysis::Report> report);

  // These work like the two methods for reports.
  std::shared_ptr<const analysis::TestAttributes> FindTestAttributes(const ReportKey& key,
                                                                     Millis max_shift);
  void InsertTestAttributes(ReportKey key,
                            std::shared_ptr<const analysis::TestAttributes> attributes);

 private:
  struct ProjectDigests {
    ProjectId project;
    std::shared_ptr<analysis::DigestCache> digests;
  };
  template <class Value>
  struct CachedValue {
    ReportKey key;
    std::shared_ptr<const Value> value;
  };

  std::unique_ptr<ProjectFiguresCache> project_figures_;
  Mutex mutex_;
  LruCache<ProjectDigests> projects_ ABSL_GUARDED_BY(mutex_);
  LruCache<CachedValue<analysis::Report>> reports_ ABSL_GUARDED_BY(mutex_){/*max_entries=*/4};
  LruCache<CachedValue<analysis::TestAttributes>> test_attributes_ ABSL_GUARDED_BY(mutex_){
      /*max_entries=*/16};
};

}  // namespace testscope::app
