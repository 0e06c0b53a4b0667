#include "analysis/failures/failure_mode_loader.h"

#include <algorithm>
#include <array>
#include <functional>
#include <ranges>

namespace testscope::analysis {

Status FailureModeLoader::LoadRuns(std::span<const Run* const> runs) {
  std::vector<const Run*> missing_runs;
  for (const Run* run : runs) {
    if (!runs_.contains(run->id)) missing_runs.push_back(run);
  }
  if (missing_runs.empty()) return {};
  const auto get_test = std::bind_front(&FailureModeLoader::GetTest, this);
  auto next_run = missing_runs.begin();
  for (auto& attempts : TRY(cache_.LoadFailedAttempts(history_, missing_runs))) {
    LoadedRun loaded{std::move(attempts)};
    loaded.sorted_by_test.reserve(loaded.attempts->size());
    for (const FailedAttempt& attempt : *loaded.attempts) loaded.sorted_by_test.push_back(&attempt);
    if (!std::ranges::is_sorted(loaded.sorted_by_test, {}, get_test))
      std::ranges::stable_sort(loaded.sorted_by_test, {}, get_test);
    runs_.emplace((*next_run++)->id, std::move(loaded));
  }
  return {};
}

std::span<const FailedAttempt* const> FailureModeLoader::GetAttempts(const Run& run,
                                                                     TestId test) const {
  return std::ranges::equal_range(runs_.at(run.id).sorted_by_test, test, {},
                                  std::bind_front(&FailureModeLoader::GetTest, this));
}

Result<std::vector<SharedFailureMode>> FailureModeLoader::LoadAttemptModes(const Run& run,
                                                                           TestId test) {
  TRY(LoadRuns(std::array{&run}));
  return cache_.LoadModes(history_, GetAttempts(run, test));
}

Result<std::vector<std::vector<SharedFailureMode>>> FailureModeLoader::LoadModesInRuns(
    std::span<const Run* const> runs, TestId test) {
  TRY(LoadRuns(runs));
  std::vector<const FailedAttempt*> attempts;
  std::vector<std::vector<SharedFailureMode>> modes_by_run;
  modes_by_run.reserve(runs.size());
  for (const Run* run : runs) {
    const std::span run_attempts = GetAttempts(*run, test);
    attempts.append_range(run_attempts);
    modes_by_run.emplace_back(run_attempts.size());
  }
  std::vector<SharedFailureMode> modes = TRY(cache_.LoadModes(history_, attempts));
  auto next_mode = modes.begin();
  for (SharedFailureMode& mode : modes_by_run | std::views::join) mode = std::move(*next_mode++);
  return modes_by_run;
}

Status FailureModeLoader::PreloadModes(const Run& run, std::span<const TestId> tests) {
  if (tests.empty()) return {};
  TRY(LoadRuns(std::array{&run}));
  std::vector<const FailedAttempt*> attempts;
  for (const TestId test : tests) attempts.append_range(GetAttempts(run, test));
  TRY(cache_.LoadModes(history_, attempts));
  return {};
}

Result<FailedAttempt> FailureModeLoader::FindResultAttempt(const Run& run, TestId test,
                                                           std::string_view message) {
  TRY(LoadRuns(std::array{&run}));
  const std::span attempts = GetAttempts(run, test);
  if (attempts.empty()) return FailedAttempt{.fingerprint = FingerprintId{ToUnderlying(test)}};
  const auto match = std::ranges::find_last(attempts, message, &FailedAttempt::headline);
  return match.empty() ? *attempts.back() : *match.front();
}

Result<SharedFailureMode> FailureModeLoader::LoadResultMode(const Run& run, TestId test,
                                                            std::string_view message) {
  return cache_.LoadMode(history_, TRY(FindResultAttempt(run, test, message)));
}

bool MatchesAnyMode(const FailureMode& mode, std::span<const SharedFailureMode> known_modes) {
  return std::ranges::any_of(
      known_modes, [&](const SharedFailureMode& known) { return IsSameFailureMode(mode, *known); });
}

}  // namespace testscope::analysis
