#include "analysis/delivery/first_try.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "analysis/core/prefetch.h"
#include "analysis/core/statistics.h"

namespace testscope::analysis {
namespace {

struct FirstTryResult {
  Period period = Period::kEarlier;
  absl::InlinedVector<uint32_t, 4> lanes;
  const Entry* failed_entry = nullptr;
};

const std::string& GetHeadCommit(const Source& source) {
  return source.head_commit.empty() ? source.commit : source.head_commit;
}

}  // namespace

std::vector<FirstTryFailure> MeasureFirstTryPassRate(const Scope& scope, DeliveryMetrics& metrics) {
  Entries entries;
  for (const Entry* entry : scope.entries) {
    if (entry->is_pull_request && (entry->passed() || entry->failed())) entries.push_back(entry);
  }
  // Maps a head commit and a branch to an index into `first_tries`.
  absl::flat_hash_map<std::pair<std::string_view, uint32_t>, uint32_t> indexes;
  std::vector<FirstTryResult> first_tries;
  first_tries.reserve(entries.size() / std::max<size_t>(scope.lanes.size(), 1));
  indexes.reserve(first_tries.capacity());
  for (size_t index = 0; index < entries.size(); ++index) {
    PrefetchCommitsAfter(entries, index);
    const Entry* entry = entries[index];
    const std::string& commit = GetHeadCommit(entry->run->source);
    if (commit.empty()) continue;
    const auto [match, is_new] =
        indexes.try_emplace({commit, entry->branch_index}, first_tries.size());
    if (is_new) first_tries.push_back({.period = entry->period});
    FirstTryResult& first_try = first_tries[match->second];
    if (std::ranges::count(first_try.lanes, entry->lane) > 0) continue;
    first_try.lanes.push_back(entry->lane);
    if (entry->failed() && first_try.failed_entry == nullptr) first_try.failed_entry = entry;
  }

  int64_t previous_commit_count = 0, previous_pass_count = 0;
  Entries failed_entries;
  for (const FirstTryResult& first_try : first_tries) {
    if (first_try.period == Period::kPrevious) {
      ++previous_commit_count;
      previous_pass_count += first_try.failed_entry == nullptr;
    } else if (first_try.period == Period::kCurrent) {
      ++metrics.first_try_commits;
      if (first_try.failed_entry != nullptr) failed_entries.push_back(first_try.failed_entry);
    }
  }
  metrics.first_try_green_pct = ComputePercent(
      metrics.first_try_commits - std::ssize(failed_entries), metrics.first_try_commits);
  metrics.prev_first_try_green_pct = ComputePercent(previous_pass_count, previous_commit_count);

  std::ranges::sort(failed_entries, std::greater());
  std::vector<FirstTryFailure> failed_commits;
  failed_commits.reserve(failed_entries.size());
  for (size_t index = 0; index < failed_entries.size(); ++index) {
    PrefetchCommitsAfter(failed_entries, index);
    const Run& run = *failed_entries[index]->run;
    failed_commits.push_back({run.source.branch, GetHeadCommit(run.source), run.id});
  }
  return failed_commits;
}

}  // namespace testscope::analysis
