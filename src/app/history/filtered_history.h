#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/core/context.h"
#include "app/core/analysis_cache.h"
#include "app/core/project_view.h"

namespace testscope::app {

// The runs of a project that satisfy a predicate, for analyses that must ignore all other runs. The
// view must outlive this object.
class FilteredHistory final : public History {
 public:
  FilteredHistory(const ProjectView& view, std::string default_branch,
                  const std::function<bool(const Run&)>& predicate);

  // Returns an analysis context without marks or owners. The context must not outlive this object.
  Result<analysis::Context> LoadAnalysisContext(AnalysisCache& cache,
                                                const analysis::Query& query) const;

  std::span<const Run* const> runs() const override { return runs_; }
  const Catalog& catalog() const override { return view_.catalog(); }
  std::string_view default_branch_setting() const override { return default_branch_; }
  Status ReadResults(const Run& run, Results& out) const override {
    return view_.ReadResults(run, out);
  }
  Status VisitResults(std::span<const Run* const> runs,
                      const std::function<void(const Results&)>& visit) const override {
    return view_.VisitResults(runs, visit);
  }
  Result<std::vector<std::vector<FailedAttempt>>> ReadFailedAttempts(
      std::span<const Run* const> runs) const override {
    return view_.ReadFailedAttempts(runs);
  }
  Result<std::vector<Failure>> ReadFailures(std::span<const int64_t> hashes) const override {
    return view_.ReadFailures(hashes);
  }

 private:
  const ProjectView& view_;
  std::string default_branch_;
  std::vector<const Run*> runs_;
};

}  // namespace testscope::app
