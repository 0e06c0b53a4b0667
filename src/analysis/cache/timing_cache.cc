#include "analysis/cache/timing_cache.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "analysis/core/prefetch.h"

namespace testscope::analysis {

// The runs of a window that have durations, in the order that DurationWindow requires.
struct TimingCache::WindowRuns {
  explicit WindowRuns(std::vector<const RunDigest*> runs) : sorted_runs(std::move(runs)) {
    size_t run_count = 0;
    for (size_t index = 0; index < sorted_runs.size(); ++index) {
      const RunDigest& later_run = *GetElementAhead(sorted_runs, index, 16);
      PrefetchObjects(later_run.durations_ms, later_run.memory_bytes);
      const RunDigest* run = sorted_runs[index];
      if (run->durations_ms.empty()) continue;
      sorted_runs[run_count++] = run;
      sample_count += run->durations_ms.size();
      max_run_size = std::max(max_run_size, run->durations_ms.size());
      digest_bytes += run->memory_bytes;
    }
    sorted_runs.resize(run_count);
    std::ranges::sort(sorted_runs, std::less());
  }

  WindowRuns(const WindowRuns& first, const WindowRuns& second)
      : sorted_runs(first.sorted_runs.size() + second.sorted_runs.size()),
        sample_count(first.sample_count + second.sample_count),
        max_run_size(std::max(first.max_run_size, second.max_run_size)),
        digest_bytes(first.digest_bytes + second.digest_bytes) {
    std::ranges::merge(first.sorted_runs, second.sorted_runs, sorted_runs.begin(), std::less());
  }

  std::vector<const RunDigest*> sorted_runs;
  size_t sample_count = 0, max_run_size = 0, digest_bytes = 0;
};

DurationWindow TimingCache::TakeSimilarWindow(const WindowRuns& runs) {
  // A full recomputation costs as much as incrementally updating one sixteenth of the durations
  // plus three durations per test.
  constexpr size_t kIncrementalCostRatio = 16, kUpdatesPerTest = 3;
  const size_t max_changes =
      std::min(runs.sample_count / 2,
               runs.sample_count / kIncrementalCostRatio + runs.max_run_size * kUpdatesPerTest);
  const MutexLock lock(mutex_);
  std::optional<DurationWindow> similar = windows_.Take([&](const DurationWindow& window) {
    return window.IsWithinDistance(runs.sorted_runs, max_changes);
  });
  if (!similar) return {};
  memory_bytes_ -= similar->memory_bytes();
  return *std::move(similar);
}

std::vector<Timing> TimingCache::FinishWindow(DurationWindow window, const WindowRuns& runs,
                                              size_t id_limit) {
  std::vector<Timing> timings = window.ComputeTimings(id_limit);
  if (window.memory_bytes() < runs.digest_bytes * 4 && runs.digest_bytes <= digest_budget_) {
    const MutexLock lock(mutex_);
    windows_.Insert(std::move(window));
    memory_bytes_ =
        windows_.EvictToBudget(digest_budget_ / 4, std::mem_fn(&DurationWindow::memory_bytes));
  }
  return timings;
}

void TimingCache::Clear() {
  const MutexLock lock(mutex_);
  windows_.Clear();
  memory_bytes_ = 0;
}

std::vector<Timing> TimingCache::ComputeWindowTimings(const WindowRuns& runs, size_t id_limit) {
  if (runs.sorted_runs.empty()) return std::vector<Timing>(id_limit);
  DurationWindow window = TakeSimilarWindow(runs);
  const std::vector<bool> stale_words = window.UpdateRuns(runs.sorted_runs, id_limit);
  RankDurations({{runs.sorted_runs}, {window.tests()}}, stale_words);
  return FinishWindow(std::move(window), runs, id_limit);
}

std::vector<Timing> TimingCache::ComputeTimings(std::vector<const RunDigest*> runs,
                                                size_t id_limit) {
  return ComputeWindowTimings(WindowRuns(std::move(runs)), id_limit);
}

std::array<std::vector<Timing>, 3> TimingCache::ComputeSplitTimings(
    std::vector<const RunDigest*> first_runs, std::vector<const RunDigest*> second_runs,
    size_t id_limit) {
  const WindowRuns first(std::move(first_runs)), second(std::move(second_runs));
  if (first.sorted_runs.empty() || second.sorted_runs.empty()) {
    std::array<std::vector<Timing>, 3> timings{ComputeWindowTimings(first, id_limit),
                                               ComputeWindowTimings(second, id_limit)};
    timings[2] = timings[first.sorted_runs.empty() ? 1 : 0];
    return timings;
  }
  const WindowRuns both(first, second);
  const std::array<const WindowRuns*, 3> runs{&first, &second, &both};
  std::array<DurationWindow, 3> windows;
  std::array<std::vector<bool>, 3> stale_words;
  for (size_t i = 0; i < windows.size(); ++i) {
    windows[i] = TakeSimilarWindow(*runs[i]);
    stale_words[i] = windows[i].UpdateRuns(runs[i]->sorted_runs, id_limit);
  }
  // Ranking a word for the union also ranks it for each list.
  RankDurations({{first.sorted_runs, second.sorted_runs},
                 {windows[0].tests(), windows[1].tests(), windows[2].tests()}},
                stale_words[2]);
  for (size_t i = 0; i < 2; ++i) {
    for (size_t word = 0; word < stale_words[i].size(); ++word) {
      if (stale_words[2][word]) stale_words[i][word] = false;
    }
    RankDurations({{runs[i]->sorted_runs}, {windows[i].tests()}}, stale_words[i]);
  }
  std::array<std::vector<Timing>, 3> timings;
  for (size_t i = 0; i < windows.size(); ++i)
    timings[i] = FinishWindow(std::move(windows[i]), *runs[i], id_limit);
  return timings;
}

}  // namespace testscope::analysis
