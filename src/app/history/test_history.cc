#include "app/history/test_history.h"

namespace testscope::app {

Result<analysis::TestHistory> LoadTestHistory(AnalysisCache& cache, const ProjectView& view,
                                              const analysis::Query& query) {
  auto history = analysis::LoadTestHistory(view, query, *cache.GetDigestCache(view.project().id));
  cache.EvictToBudget();
  return history;
}

Result<TestId> FindTest(const Catalog& catalog, int64_t test_id) {
  if (test_id < 1 || static_cast<size_t>(test_id) >= catalog.id_limit()) {
    return Fail(ErrorKind::kNotFound, "there is no test {}", test_id);
  }
  return catalog.test_of(static_cast<FingerprintId>(test_id));
}

}  // namespace testscope::app
