#include "analysis/core/context.h"

#include <algorithm>
#include <utility>

#include "analysis/ownership/owner_filter.h"

namespace testscope::analysis {
namespace {

TestSet FindOwnedTests(std::string_view owner, const Codeowners& codeowners,
                       const Catalog& catalog) {
  OwnerLookup lookup(codeowners, catalog);
  const std::string requested_owner(owner);
  TestSet owned_tests;
  for (uint32_t id = 1; id < catalog.id_limit(); ++id) {
    if (BelongsToOwner(lookup.GetOwners(TestId{id}), requested_owner))
      owned_tests.Append(TestId{id});
  }
  return owned_tests;
}

// Adds the flaky tests of `context.all_branches` that the filtered branch runs, unless they are
// broken there.
void AddFlakyTestsOfAllBranches(Context& context) {
  const FlakinessClassification& all_branches = context.all_branches->classification;
  FlakinessClassification& classification = context.classification;
  TestSet tests;
  for (const Entry& entry : context.timeline.GetEntriesSince(Period::kPrevious))
    tests |= entry.results->FilterPresentTests(all_branches.flaky - tests);
  tests = tests - classification.broken;
  for (const TestId test : tests) {
    const FlakyEvidence& other = all_branches.evidence[ToUnderlying(test)];
    FlakyEvidence& evidence = classification.evidence[ToUnderlying(test)];
    evidence = {std::max(evidence.retry_passes, other.retry_passes),
                std::max(evidence.mixed_commits, other.mixed_commits),
                std::max(evidence.short_streaks, other.short_streaks)};
    classification.is_flaky[ToUnderlying(test)] = true;
  }
  classification.flaky |= tests;
}

}  // namespace

const FailureHistories& Context::GetFlakyHistories() const {
  std::call_once(flaky_histories->once, [&] {
    flaky_histories->histories =
        CollectFailureHistories(timeline, streaks, classification.incidents, classification.flaky);
  });
  return flaky_histories->histories;
}

Result<Context> MakeContext(const History& history, const Query& query, Annotations annotations,
                            DigestCache& cache) {
  Timeline timeline = TRY(MakeTimeline(history, query, cache));
  std::unique_ptr<const Context> all_branches;
  if (!query.branch.empty()) {
    Query unfiltered_query = query;
    unfiltered_query.branch.clear();
    unfiltered_query.owner.clear();
    all_branches = std::make_unique<const Context>(
        TRY(MakeContext(history, unfiltered_query, annotations, cache)));
  }
  for (const VerifiedFix& fix : annotations.fixes) {
    if (std::max(fix.verified_at, fix.merged_at) <= query.until) timeline.fixes.push_back(fix);
  }
  Context context{
      .timeline = std::move(timeline),
      .marks = MarkIndex(std::move(annotations.marks), history.catalog()),
      .codeowners = cache.codeowners().Load(std::move(annotations.codeowners), history),
      .quarantines = QuarantineIndex(std::move(annotations.quarantines), history.catalog())};
  context.history = &history;
  context.mode_cache = cache.failure_modes();
  // A shared cache may be evicted while the context is in use; any other cache must outlive it.
  context.digest_cache = {cache.weak_from_this().lock(), &cache};
  context.streaks = FindFailureStreaks(context.timeline, context.quarantines);
  context.classification = ClassifyTests(context.timeline, context.streaks);
  context.trunk_names = TrunkNames(context.timeline);
  context.all_branches = std::move(all_branches);
  if (context.all_branches != nullptr) AddFlakyTestsOfAllBranches(context);
  if (!query.owner.empty()) {
    context.owned_tests = FindOwnedTests(query.owner, context.codeowners, history.catalog());
  }
  return context;
}

}  // namespace testscope::analysis
