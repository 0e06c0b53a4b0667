#include "analysis/cache/failure_mode_cache.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace testscope::analysis {
namespace {

// Covers a hash map slot and the control block of a shared_ptr.
constexpr size_t kModeCacheEntryBytes = 128;

size_t EstimateModeBytes(const FailureMode& mode) {
  size_t byte_count = sizeof(mode) + mode.id.size() + mode.error_key.size() +
                      mode.test_location.file.size() + mode.test_location.function.size() +
                      mode.features.test_lines.capacity() * sizeof(uint32_t);
  for (const std::string& operand : mode.features.operands)
    byte_count += sizeof(std::string) + operand.size();
  return byte_count;
}

}  // namespace

Result<std::vector<FailureModeCache::Attempts>> FailureModeCache::LoadFailedAttempts(
    const History& history, std::span<const Run* const> runs) {
  std::vector<Attempts> attempts_by_run(runs.size());
  std::vector<const Run*> missing_runs;
  {
    const MutexLock lock(mutex_);
    for (size_t index = 0; index < runs.size(); ++index) {
      const auto cached = attempts_.find(runs[index]->id);
      if (cached != attempts_.end() && cached->second.first == RunVersion(*runs[index])) {
        attempts_by_run[index] = cached->second.second;
      } else {
        missing_runs.push_back(runs[index]);
      }
    }
  }
  if (missing_runs.empty()) return attempts_by_run;
  auto missing_attempts = TRY(history.ReadFailedAttempts(missing_runs));
  auto next_attempts = missing_attempts.begin();
  const MutexLock lock(mutex_);
  for (size_t index = 0; index < runs.size(); ++index) {
    Attempts& attempts = attempts_by_run[index];
    if (attempts != nullptr) continue;
    attempts = std::make_shared<const std::vector<FailedAttempt>>(std::move(*next_attempts++));
    size_t byte_count = attempts->capacity() * sizeof(FailedAttempt);
    for (const FailedAttempt& attempt : *attempts) byte_count += attempt.headline.size();
    ReserveBytes(byte_count);
    attempts_.insert_or_assign(runs[index]->id, std::pair(RunVersion(*runs[index]), attempts));
  }
  return attempts_by_run;
}

Result<std::vector<SharedFailureMode>> FailureModeCache::DeriveModes(
    const History& history, std::span<const ModeKey> keys) {
  constexpr size_t kFailuresPerRead = 64;  // This bounds the memory for their texts.
  std::vector<SharedFailureMode> modes;
  for (const auto batch : keys | std::views::chunk(kFailuresPerRead)) {
    const std::vector<int64_t> hashes(std::from_range, batch | std::views::keys);
    for (const Failure& failure : TRY(history.ReadFailures(hashes))) {
      const TestName& test = history.catalog().fingerprint(keys[modes.size()].second).name;
      modes.push_back(std::make_shared<const FailureMode>(DeriveFailureMode(failure, test)));
    }
  }
  const MutexLock lock(mutex_);
  for (size_t index = 0; index < keys.size(); ++index) {
    ReserveBytes(EstimateModeBytes(*modes[index]));
    modes_.emplace(keys[index], modes[index]);
  }
  return modes;
}

Result<std::vector<SharedFailureMode>> FailureModeCache::LoadModes(
    const History& history, std::span<const FailedAttempt* const> attempts) {
  const auto get_key = [&](size_t index) {
    return ModeKey(attempts[index]->failure_hash, attempts[index]->fingerprint);
  };
  std::vector<SharedFailureMode> modes(attempts.size());
  std::vector<ModeKey> missing_keys;
  {
    const MutexLock lock(mutex_);
    for (size_t index = 0; index < attempts.size(); ++index) {
      if (const auto cached = modes_.find(get_key(index)); cached != modes_.end()) {
        modes[index] = cached->second;
      } else {
        missing_keys.push_back(get_key(index));
      }
    }
  }
  if (missing_keys.empty()) return modes;
  std::ranges::sort(missing_keys);
  missing_keys.erase(std::ranges::unique(missing_keys).begin(), missing_keys.end());
  const std::vector<SharedFailureMode> missing_modes = TRY(DeriveModes(history, missing_keys));
  for (size_t index = 0; index < attempts.size(); ++index) {
    if (modes[index] != nullptr) continue;
    modes[index] = missing_modes[std::ranges::lower_bound(missing_keys, get_key(index)) -
                                 missing_keys.begin()];
  }
  return modes;
}

Result<SharedFailureMode> FailureModeCache::LoadMode(const History& history,
                                                     const FailedAttempt& attempt) {
  return std::move(TRY(LoadModes(history, std::array{&attempt})).front());
}

void FailureModeCache::ReserveBytes(size_t byte_count) {
  byte_count += kModeCacheEntryBytes;
  if (memory_bytes_ + byte_count > budget_bytes_) {
    attempts_.clear();
    modes_.clear();
    memory_bytes_ = 0;
  }
  memory_bytes_ += byte_count;
}

}  // namespace testscope::analysis
