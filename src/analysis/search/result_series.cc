#include "analysis/search/result_series.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <ranges>
#include <tuple>

#include "model/default_branch.h"

namespace testscope::analysis {
namespace {

constexpr size_t kMaxSeriesCount = 20;
constexpr size_t kMaxSeriesPoints = 60;

// The indexes into TestHistory::runs of the runs that contain a test, newest first.
using RunIndexes = std::vector<size_t>;

// Groups the runs that contain `test` by branch and environment, and returns the first
// kMaxSeriesCount groups. Those of `default_branch` come first, and then the most recently run.
std::vector<RunIndexes> GroupRunsWithTest(const TestHistory& test_history,
                                          std::string_view default_branch, TestId test) {
  absl::flat_hash_map<std::tuple<std::string_view, std::string_view, bool>, size_t>
      group_index_by_key;
  std::vector<RunIndexes> default_branch_groups, other_groups;
  for (size_t index = test_history.runs.size(); index-- > 0;) {
    if (!test_history.digests.by_run_index[index]->HasTest(test)) continue;
    const Run& run = *test_history.runs[index];
    const std::optional<std::string_view> counted_branch = GetCountedBranch(run);
    const std::tuple key(counted_branch.value_or(run.source.branch),
                         std::string_view(run.environment), !counted_branch);
    auto& groups = CountsForBranch(run, default_branch) ? default_branch_groups : other_groups;
    if (const auto entry = group_index_by_key.find(key); entry != group_index_by_key.end()) {
      groups[entry->second].push_back(index);
    } else if (groups.size() < kMaxSeriesCount) {
      group_index_by_key.emplace(key, groups.size());
      groups.push_back({index});
    }
  }
  other_groups.resize(
      std::min(other_groups.size(), kMaxSeriesCount - default_branch_groups.size()));
  for (RunIndexes& group : other_groups) default_branch_groups.push_back(std::move(group));
  return default_branch_groups;
}

SeriesPoint MakeSeriesPoint(const TestHistory& test_history, size_t index, TestId test) {
  const RunDigest& digest = *test_history.digests.by_run_index[index];
  const FailureMessage* message = digest.GetFailureMessage(test);
  return {test_history.runs[index], digest.GetVerdict(test), digest.GetDuration(test),
          message != nullptr ? message->text : ""};
}

std::optional<FailingRange> FindFailingRange(const TestHistory& test_history,
                                             const RunIndexes& run_indexes, TestId test) {
  const auto get_verdict = [&](size_t index) {
    return test_history.digests.by_run_index[index]->GetVerdict(test);
  };
  const auto last_good = std::ranges::find_if(run_indexes, IsPass, get_verdict);
  const auto runs_since_pass =
      std::ranges::subrange(run_indexes.begin(), last_good) | std::views::reverse;
  const auto first_bad = std::ranges::find(runs_since_pass, Verdict::kFailed, get_verdict);
  if (first_bad == runs_since_pass.end()) return std::nullopt;
  FailingRange range{
      .first_bad = MakeSeriesPoint(test_history, *first_bad, test),
      .failed_runs = std::ranges::count(runs_since_pass, Verdict::kFailed, get_verdict)};
  if (last_good != run_indexes.end())
    range.last_good = MakeSeriesPoint(test_history, *last_good, test);
  return range;
}

}  // namespace

std::vector<ResultSeries> BuildResultSeries(const TestHistory& test_history,
                                            std::string_view default_branch, TestId test) {
  std::vector<ResultSeries> all_series;
  for (const RunIndexes& group : GroupRunsWithTest(test_history, default_branch, test)) {
    const Run& run = *test_history.runs[group[0]];
    ResultSeries series{.branch = GetCountedBranch(run).value_or(run.source.branch),
                        .default_branch = CountsForBranch(run, default_branch)};
    // The age is relative to the cycle's last run, so that an idle project keeps its failures.
    if (test_history.runs.back()->start - run.start < kKnownTestLifetime)
      series.failing_range = FindFailingRange(test_history, group, test);
    for (const size_t index : group | std::views::take(kMaxSeriesPoints) | std::views::reverse) {
      series.points.push_back(MakeSeriesPoint(test_history, index, test));
    }
    all_series.push_back(std::move(series));
  }
  return all_series;
}

}  // namespace testscope::analysis
