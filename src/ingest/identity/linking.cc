#include "ingest/identity/linking.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "ingest/identity/link_edits.h"
#include "ingest/identity/matching.h"
#include "ingest/identity/package_links.h"
#include "store/tables/jobs.h"
#include "store/tables/runs.h"

namespace testscope::ingest {
namespace {

using Fingerprints = std::vector<FingerprintId>;

class TestLinker {
 public:
  TestLinker(store::Connection& db, TestIndex& index, const Run& run, const Results& results)
      : db_(db), index_(index), catalog_(index.catalog()), run_(run), results_(results) {}

  Status UpdateLinks(const KnownFingerprints& known_tests) {
    Fingerprints added_ids = run_.complete() ? TRY(FindNewFingerprints()) : Fingerprints();
    TRY(RemoveStaleLinks());
    TRY(SplitCooccurringTests(db_, index_, results_));
    if (added_ids.empty()) return {};

    std::erase_if(added_ids, [&](FingerprintId id) {
      const bool is_linked = ToUnderlying(catalog_.test_of(id)) != ToUnderlying(id);
      return is_linked || index_.origin(id) == RunId{};
    });
    if (!added_ids.empty()) TRY(AddLinks(TRY(FindLinks(std::move(added_ids), known_tests))));
    if (run_.partial) return {};
    for (const FingerprintId id : reassigned_ids_) {
      if (index_.origin(id) != RunId{}) TRY(index_.SetOrigin(db_, id, run_.id));
    }
    return {};
  }

 private:
  enum class Origin : uint8_t { kEarlier, kThisRun, kInconclusive, kLater };

  Result<Origin> ClassifyOrigin(RunId origin) {
    if (origin == RunId{}) return Origin::kEarlier;
    if (origin == run_.id) return Origin::kThisRun;
    const auto* origin_run = TRY(index_.FindConclusiveRun(db_, origin));
    if (origin_run == nullptr) return Origin::kInconclusive;
    // Another environment of the same CI run may not have included the older test.
    if (!origin_run->ci_run_id.empty() && origin_run->ci_run_id == run_.source.ci_run_id)
      return Origin::kThisRun;
    return origin_run->start > run_.start ? Origin::kLater : Origin::kEarlier;
  }

  // Returns the run's fingerprints whose links have not been decided by an earlier complete, full
  // run.
  Result<Fingerprints> FindNewFingerprints() {
    Fingerprints added_ids;
    absl::flat_hash_map<RunId, Origin> origins;
    for (const FingerprintId id : results_.fingerprint) {
      const auto [entry, inserted] = origins.try_emplace(index_.origin(id));
      if (inserted) entry->second = TRY(ClassifyOrigin(entry->first));
      if (entry->second == Origin::kEarlier) continue;
      added_ids.push_back(id);
      if (entry->second != Origin::kThisRun) reassigned_ids_.push_back(id);
      if (entry->second == Origin::kLater && !run_.partial) out_of_order_ids_.insert(id);
    }
    return added_ids;
  }

  Status RemoveStaleLinks() {
    const auto is_stale = [&](const Link& link) {
      return link.run == run_.id || (link.run != RunId{} && out_of_order_ids_.contains(link.next));
    };
    if (std::ranges::none_of(catalog_.links(), is_stale)) return {};
    std::vector<Link> remaining_links;
    std::ranges::remove_copy_if(catalog_.links(), std::back_inserter(remaining_links), is_stale);
    return index_.SetLinks(db_, std::move(remaining_links));
  }

  Status AppendPreviousResults(store::RunSeriesId series, std::vector<Results>& out) {
    const ProjectId project = index_.project().id;
    if (const auto previous = TRY(store::FindPreviousRun(db_, project, series, run_)))
      out.push_back(TRY(store::ReadResults(db_, project, previous->id)));
    return {};
  }

  Result<std::vector<Link>> FindLinks(Fingerprints added_ids,
                                      const KnownFingerprints& known_tests) {
    std::vector<store::RunSeriesId> series = {store::GetRunSeriesId(run_)};
    std::vector<Results> earlier_results;
    TRY(AppendPreviousResults(series[0], earlier_results));
    Fingerprints removed_ids = FindRemovedFingerprints(
        earlier_results.empty() ? Fingerprints() : earlier_results[0].fingerprint, known_tests);
    if (removed_ids.empty()) return std::vector<Link>();
    const store::RunSeriesId default_series =
        store::GetBranchSeriesId(run_, TRY(store::ReadDefaultBranch(db_, index_.project())));
    if (default_series != series[0])
      TRY(AppendPreviousResults(series.emplace_back(default_series), earlier_results));

    const LinkingContext context{db_, index_.project().id, catalog_, run_, results_, series};
    const std::vector<Link> package_links =
        TRY(MatchQualifiedFingerprints(context, removed_ids, added_ids));
    absl::flat_hash_set<FingerprintId> matched_ids;
    for (const Link& link : package_links) matched_ids.insert({link.previous, link.next});
    std::erase_if(added_ids, [&](FingerprintId id) { return matched_ids.contains(id); });
    // A partial run provides evidence only for the files that it ran, and matching is restricted to
    // those files.
    std::erase_if(removed_ids, [&](FingerprintId id) {
      return matched_ids.contains(id) ||
             (run_.partial && catalog_.fingerprint(id).name.file_path.empty());
    });

    RenameEvidence evidence = TRY(LoadRenameEvidence(std::move(earlier_results)));
    std::vector<Link> links = MatchTests(catalog_, removed_ids, added_ids, !run_.partial, evidence);
    TRY(EraseLinksBetweenPackages(context, removed_ids, links));
    links.append_range(package_links);
    return links;
  }

  Result<RenameEvidence> LoadRenameEvidence(std::vector<Results> earlier_results) {
    const store::Project& project = index_.project();
    std::vector<TitleChange> title_changes;
    if (const auto key = TRY(store::FindCiKey(db_, project.id, run_.id))) {
      for (const auto& head : TRY(store::ReadCiRunJobHeaders(db_, project.id, key->ci_run))) {
        if (head.environment == run_.environment)
          title_changes.append_range(head.job.title_changes);
      }
    }
    return RenameEvidence(catalog_, std::move(earlier_results), results_, std::move(title_changes));
  }

  // Returns the tests of `removed_ids`, which are those of the branch's previous run, and of
  // `known_tests` that are absent from this run, each as its most recently seen fingerprint.
  Fingerprints FindRemovedFingerprints(Fingerprints removed_ids, KnownFingerprints known_tests) {
    std::ranges::stable_sort(known_tests, std::greater(), &store::KnownTest::last_seen);
    for (const store::KnownTest& test : known_tests) removed_ids.push_back(test.fingerprint);

    std::vector<bool> is_test_seen(catalog_.id_limit());
    for (const FingerprintId id : results_.fingerprint)
      is_test_seen[ToUnderlying(catalog_.test_of(id))] = true;
    std::erase_if(removed_ids, [&](FingerprintId id) {
      auto test = is_test_seen[ToUnderlying(catalog_.test_of(id))];
      const bool was_seen = test;
      test = true;
      return was_seen;
    });
    return removed_ids;
  }

  Status AddLinks(std::vector<Link> links) {
    size_t kept_count = 0;
    for (Link link : links) {
      if (TRY(DidCooccurInOriginRun(link))) continue;
      link.run = run_.id;
      link.linked_at = run_.start;
      links[kept_count++] = link;
    }
    links.resize(kept_count);
    return index_.AddLinks(db_, std::move(links));
  }

  Result<bool> DidCooccurInOriginRun(const Link& link) {
    const RunId origin = index_.origin(link.next);
    if (origin == run_.id) return false;
    const auto [entry, inserted] = origin_results_.try_emplace(origin);
    const ProjectId project = index_.project().id;
    if (inserted && TRY(store::FindRun(db_, project, origin))) {
      entry->second = TRY(store::ReadResults(db_, project, origin));
    }
    return entry->second.FindIndex(link.previous) < entry->second.size();
  }

  store::Connection& db_;
  TestIndex& index_;
  const Catalog& catalog_;
  const Run& run_;
  const Results& results_;
  Fingerprints reassigned_ids_;
  // Fingerprints first seen in a run that started later but was uploaded earlier.
  absl::flat_hash_set<FingerprintId> out_of_order_ids_;
  absl::flat_hash_map<RunId, Results> origin_results_;
};

}  // namespace

Status LinkTests(store::Connection& db, TestIndex& index, const Run& run, const Results& results,
                 const KnownFingerprints& known_tests) {
  return TestLinker(db, index, run, results).UpdateLinks(known_tests);
}

}  // namespace testscope::ingest
