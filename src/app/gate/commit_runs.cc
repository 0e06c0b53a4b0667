#include "app/gate/commit_runs.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "analysis/core/change_key.h"
#include "analysis/core/prefetch.h"
#include "analysis/core/query.h"
#include "model/default_branch.h"

namespace testscope::app {
namespace {

bool HasCiRuns(const ProjectView& view) {
  return std::ranges::any_of(view.runs(), [](const Run* run) { return !run->source.local; });
}

bool HasRunsOnBranch(const ProjectView& view, std::string_view branch) {
  return std::ranges::any_of(view.runs(),
                             [&](const Run* run) { return run->source.branch == branch; });
}

bool HasRunForBranch(std::span<const Run* const> runs, std::string_view branch) {
  return std::ranges::any_of(
      runs, [&](const Run* run) { return IsOnDefaultBranch(run->source, branch); });
}

}  // namespace

bool IsSameCommit(std::string_view a, std::string_view b) {
  const size_t common_length = std::min(a.size(), b.size());
  return common_length > 0 && (common_length >= kMinCommitPrefixLength || a.size() == b.size()) &&
         absl::EqualsIgnoreCase({a.data(), common_length}, {b.data(), common_length});
}

Result<std::vector<const Run*>> FindCommitRuns(const ProjectView& view, std::string_view commit) {
  const bool has_ci_runs = HasCiRuns(view);
  std::vector<const Run*> runs;
  std::string_view longest_hash = commit;
  const std::span<const Run* const> all_runs = view.runs();
  for (size_t index = 0; index < all_runs.size(); ++index) {
    const Source& later_source = analysis::GetElementAhead(all_runs, index, 16)->source;
    analysis::PrefetchObjects(later_source.commit, later_source.head_commit,
                              *analysis::GetElementAhead(all_runs, index, 8)->source.commit.data());
    const Run* run = all_runs[index];
    const Source& source = run->source;
    const std::string& run_commit =
        IsSameCommit(source.commit, commit) ? source.commit : source.head_commit;
    if (!IsSameCommit(run_commit, commit) || (has_ci_runs && source.local)) continue;
    if (!IsSameCommit(run_commit, longest_hash))
      return InvalidInput("several commits start with {}; specify a longer prefix of the hash",
                          commit);
    if (run_commit.size() > longest_hash.size()) longest_hash = run_commit;
    runs.push_back(run);
  }
  return runs;
}

std::string ChooseBaseBranch(const ProjectView& view, std::span<const Run* const> commit_runs,
                             std::string_view requested_branch, std::string_view default_branch) {
  for (const std::string_view prefix : {"refs/heads/", "refs/remotes/", "origin/"}) {
    if (requested_branch.starts_with(prefix) && !HasRunsOnBranch(view, requested_branch))
      requested_branch.remove_prefix(prefix.size());
  }
  for (const Run* run : commit_runs) {
    if (requested_branch.empty()) requested_branch = run->source.base_branch;
  }
  return std::string(requested_branch.empty() ? default_branch : requested_branch);
}

GatedCommit::GatedCommit(const ProjectView& view, std::vector<const Run*> runs,
                         std::string_view base_branch, std::string default_branch, Instant now)
    : runs_(std::move(runs)), default_branch_(std::move(default_branch)) {
  const bool is_stacked =
      !HasRunForBranch(view.runs(), base_branch) && HasRunsOnBranch(view, base_branch);
  base_branch_ = is_stacked ? default_branch_ : base_branch;
  is_on_base_ = HasRunForBranch(runs_, base_branch_);

  const analysis::Query period = analysis::MakeLast30DaysQuery(std::min(now, runs_.front()->start));
  from_ = period.from;
  until_ = std::min({now, runs_.back()->start + (is_on_base_ ? Millis(0) : period.length()),
                     from_ + analysis::kMaxPeriodLength});
  const bool has_ci_runs = HasCiRuns(view);
  for (auto run = std::ranges::upper_bound(view.runs(), from_, {}, &Run::start);
       run != view.runs().end() && (*run)->start <= until_; ++run) {
    if (has_ci_runs && (*run)->source.local) continue;
    recent_runs_.push_back(*run);
    recent_runs_by_cycle_[(*run)->cycle].push_back(*run);
  }
  absl::flat_hash_set<std::pair<std::string, int64_t>> change_keys;
  for (const Run* run : runs_) {
    run_set_.insert(run);
    if (change_keys.emplace(run->source.branch, run->source.pull_request).second)
      changes_.push_back(&run->source);
  }
}

std::span<const Run* const> GatedCommit::GetRecentRuns(std::string_view cycle) const {
  const auto runs = recent_runs_by_cycle_.find(cycle);
  return runs != recent_runs_by_cycle_.end() ? runs->second : std::span<const Run* const>();
}

bool GatedCommit::IsInEvidenceHistory(const Run& run) const {
  return run.start > from_ &&
         (!run.source.local || recent_runs_.empty() || recent_runs_.front()->source.local);
}

bool GatedCommit::IsOwnRun(const Run& run) const {
  return HasRun(run) || std::ranges::any_of(changes_, [&](const Source* change) {
           return analysis::IsSameChange(*change, run.source, base_branch_);
         });
}

}  // namespace testscope::app
