#include "app/gate/job_cache.h"

#include "store/codec/record.h"

namespace testscope::app {

std::optional<analysis::Jobs> JobCache::Find(const Key& key, const Run& run) {
  const MutexLock lock(mutex_);
  const CachedJobs* cached =
      entries_.Find([&](const CachedJobs& entry) { return entry.key == key; });
  if (cached == nullptr) return std::nullopt;
  analysis::Jobs jobs = cached->jobs;
  for (analysis::JobResults& job : jobs) job.run = &run;
  return jobs;
}

void JobCache::Insert(const Key& key, const analysis::Jobs& jobs) {
  // This holds about 30 runs of 200,000 tests.
  constexpr size_t kBudgetBytes = 4 << 20;
  CachedJobs cached{key, {}, sizeof(CachedJobs)};
  for (const analysis::JobResults& job : jobs) {
    cached.jobs.push_back(
        {nullptr, job.job, job.finished, job.crashed, job.tests, job.passed, job.failed});
    cached.memory_bytes += sizeof(job) + store::EncodeRecord(job.job).size() +
                           job.tests.memory_bytes() + job.passed.memory_bytes() +
                           job.failed.memory_bytes();
  }
  const MutexLock lock(mutex_);
  entries_.EraseIf([&](const CachedJobs& entry) { return entry.key == key; });
  entries_.Insert(std::move(cached));
  entries_.EvictToBudget(kBudgetBytes, [](const CachedJobs& entry) { return entry.memory_bytes; });
}

}  // namespace testscope::app
