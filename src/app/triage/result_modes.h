#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/failures/marks.h"
#include "analysis/search/run_results.h"
#include "app/core/analysis_cache.h"
#include "app/core/project_view.h"

namespace testscope::app {

// Loads the failure modes and marks of one run's results. `view` and `run` must outlive it.
class ResultModes {
 public:
  ResultModes(AnalysisCache& cache, const ProjectView& view, const Run& run);

  // Makes LoadMode faster for those `indexes` into `results`.
  Status PreloadModes(const Results& results, std::span<const uint32_t> indexes);
  // Returns null if `result` has no failed attempt.
  Result<analysis::SharedFailureMode> LoadMode(const analysis::TestResult& result);
  // Returns the mark that covers `result`, if its verdict is kFailed.
  Result<std::optional<analysis::ResolvedMark>> LoadMark(const analysis::TestResult& result);
  // Returns those `indexes` into `results` whose failure mode has the id `mode_id`.
  Result<std::vector<uint32_t>> FilterByMode(const Results& results,
                                             std::span<const uint32_t> indexes,
                                             std::string_view mode_id);

 private:
  const ProjectView& view_;
  const Run& run_;
  std::shared_ptr<analysis::DigestCache> digests_;
  analysis::FailureModeLoader loader_;
};

}  // namespace testscope::app
