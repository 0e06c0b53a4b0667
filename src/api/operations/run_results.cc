#include "api/operations/run_results.h"

#include "analysis/failures/signature.h"
#include "api/convert/attempt.h"
#include "api/convert/mark.h"
#include "api/convert/run.h"
#include "api/core/registry.h"
#include "app/core/application.h"
#include "app/history/run_details.h"
#include "app/history/test_history.h"
#include "app/triage/result_modes.h"

namespace testscope::api {
namespace {

Result<Page<RunResultItem>> ListResults(const RequestContext& context,
                                        const ListResultsRequest& request) {
  const auto view = TRY(context.app.projects().OpenView(context.project()));
  const Run& run = *TRY(view->FindRun(request.id));
  Results results;
  TRY(view->ReadResults(run, results));
  std::vector<uint32_t> matching_indexes =
      analysis::SearchResults(results, view->catalog(),
                              {.verdict = request.verdict,
                               .words = request.q,
                               .signature = request.signature,
                               .slowest_first = request.sort == ResultSort::kDuration});
  app::ResultModes modes(context.app.analysis_cache(), *view, run);
  if (!request.failure_mode.empty()) {
    matching_indexes = TRY(modes.FilterByMode(results, matching_indexes, request.failure_mode));
  }
  PageRange range = request.page.ToRange(kDefaultHistoryPageSize);

  app::AttemptsByTest attempts;
  if (request.attempts) {
    const auto get_fingerprint = [&](uint32_t index) { return results.fingerprint[index]; };
    // Attempts can be large, so their number bounds the memory of a request to a server.
    app::NotableAttempts notable = TRY(
        app::LoadNotableAttempts(*view, run, ConvertItems(matching_indexes, get_fingerprint, range),
                                 context.in_process ? kMaxLargePageSize : kMaxPageSize));
    attempts = std::move(notable.attempts);
    range.limit = notable.test_count;
  }
  const auto make_item = [&](uint32_t index) {
    const analysis::TestResult result = analysis::GetTestResult(results, index);
    RunResultItem item{ToRunResult(view->catalog(), result)};
    if (const auto entry = attempts.find(result.fingerprint); entry != attempts.end()) {
      item.signature = analysis::ComputeSignature(result.message);
      item.attempts = ConvertItems(entry->second, ToTestAttempt);
    }
    return item;
  };
  Page<RunResultItem> page = MakePage(matching_indexes, make_item, range);
  const auto page_indexes =
      std::span(matching_indexes).subspan(page.items.empty() ? 0 : range.offset, page.items.size());
  TRY(modes.PreloadModes(results, page_indexes));
  for (size_t offset = 0; RunResultItem& item : page.items) {
    const uint32_t index = page_indexes[offset++];
    if (item.verdict < Verdict::kFlaky) continue;
    const auto mode = TRY(modes.LoadMode(analysis::GetTestResult(results, index)));
    if (mode != nullptr) item.failure_mode = mode->id;
  }
  return page;
}

Result<RunResultDetail> GetResult(const RequestContext& context, GetResultRequest request) {
  const auto view = TRY(context.app.projects().OpenView(context.project()));
  const Run& run = *TRY(view->FindRun(request.id));
  const TestId test = TRY(app::FindTest(view->catalog(), ToUnderlying(request.test_id)));
  Results results;
  TRY(view->ReadResults(run, results));
  const uint32_t index = analysis::IndexResultsByTest(results, view->catalog())[ToUnderlying(test)];
  if (index == results.size()) {
    return Fail(ErrorKind::kNotFound, "test {} is not in run {}", ToUnderlying(test),
                ToUnderlying(run.id));
  }
  const analysis::TestResult result = analysis::GetTestResult(results, index);
  auto attempts = TRY(app::LoadAttempts(*view, run, {&result.fingerprint, 1}));
  app::ResultModes modes(context.app.analysis_cache(), *view, run);
  const analysis::SharedFailureMode mode = TRY(modes.LoadMode(result));
  const std::optional<analysis::ResolvedMark> mark = TRY(modes.LoadMark(result));
  return RunResultDetail{ToRunResult(view->catalog(), result),
                         mode != nullptr ? std::optional(mode->id) : std::nullopt,
                         mode != nullptr && mode->has_informative_message,
                         ToFailureMark(mark ? &*mark : nullptr),
                         analysis::ComputeSignature(result.message),
                         ConvertItems(attempts[result.fingerprint], ToTestAttempt)};
}

}  // namespace

void RegisterRunResultsOperations(Registry& registry) {
  registry.Add(kListResults, ListResults);
  registry.Add(kGetResult, GetResult);
}

}  // namespace testscope::api
