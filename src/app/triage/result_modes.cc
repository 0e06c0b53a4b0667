#include "app/triage/result_modes.h"

#include "store/tables/annotations.h"

namespace testscope::app {

ResultModes::ResultModes(AnalysisCache& cache, const ProjectView& view, const Run& run)
    : view_(view),
      run_(run),
      digests_(cache.GetDigestCache(view.project().id)),
      loader_(view, *digests_->failure_modes()) {
  cache.EvictToBudget();
}

Status ResultModes::PreloadModes(const Results& results, std::span<const uint32_t> indexes) {
  std::vector<TestId> tests;
  for (const uint32_t index : indexes) {
    if (results.verdict[index] >= Verdict::kFlaky)
      tests.push_back(view_.catalog().test_of(results.fingerprint[index]));
  }
  return loader_.PreloadModes(run_, tests);
}

Result<analysis::SharedFailureMode> ResultModes::LoadMode(const analysis::TestResult& result) {
  if (result.verdict < Verdict::kFlaky) return nullptr;
  return loader_.LoadResultMode(run_, view_.catalog().test_of(result.fingerprint), result.message);
}

Result<std::optional<analysis::ResolvedMark>> ResultModes::LoadMark(
    const analysis::TestResult& result) {
  if (result.verdict != Verdict::kFailed) return std::nullopt;
  const analysis::MarkIndex index(TRY(store::ListMarks(view_.db(), view_.project().id)),
                                  view_.catalog());
  analysis::MarkFinder finder(index, view_, *digests_, loader_);
  const analysis::ResolvedMark* mark =
      TRY(finder.FindMark(run_, view_.catalog().test_of(result.fingerprint),
                          analysis::MakeFailureMessage(result.message)));
  return mark != nullptr ? std::optional(*mark) : std::nullopt;
}

Result<std::vector<uint32_t>> ResultModes::FilterByMode(const Results& results,
                                                        std::span<const uint32_t> indexes,
                                                        std::string_view mode_id) {
  TRY(PreloadModes(results, indexes));
  std::vector<uint32_t> matching_indexes;
  for (const uint32_t index : indexes) {
    const analysis::SharedFailureMode mode = TRY(LoadMode(analysis::GetTestResult(results, index)));
    if (mode != nullptr && mode->id == mode_id) matching_indexes.push_back(index);
  }
  return matching_indexes;
}

}  // namespace testscope::app
