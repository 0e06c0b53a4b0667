#include "ingest/identity/rename_evidence.h"

#include <algorithm>
#include <utility>

namespace testscope::ingest {

RenameEvidence::RenameEvidence(const Catalog& catalog, std::vector<Results> earlier_results,
                               const Results& results, std::vector<TitleChange> title_changes)
    : catalog_(catalog),
      earlier_results_(std::move(earlier_results)),
      results_(results),
      title_changes_(std::move(title_changes)) {
  std::ranges::stable_sort(title_changes_, {}, &TitleChange::file_path);
}

bool RenameEvidence::MatchesPositionAndDuration(FingerprintId removed, FingerprintId added) {
  constexpr uint32_t kMinDurationMs = 20;  // Shorter durations are mostly noise.
  constexpr double kTolerance = 1.25;
  const auto removed_predecessor = catalog_.fingerprint(removed).predecessor;
  const auto added_predecessor = catalog_.fingerprint(added).predecessor;
  if (!removed_predecessor || !added_predecessor ||
      catalog_.test_of(*removed_predecessor) != catalog_.test_of(*added_predecessor)) {
    return false;
  }
  const auto earlier = std::ranges::find_if(earlier_results_, [&](const Results& results) {
    return results.FindIndex(removed) < results.size();
  });
  if (earlier == earlier_results_.end()) return false;
  const uint32_t previous_ms = earlier->duration_ms[earlier->FindIndex(removed)];
  const double min_ms = previous_ms / kTolerance;
  const double max_ms = previous_ms * kTolerance;
  const uint32_t ms = results_.duration_ms[results_.FindIndex(added)];
  if (previous_ms < kMinDurationMs || ms < min_ms || ms > max_ms) return false;

  // The only test of a file has no position or duration that would distinguish it.
  const auto& durations = GetSortedDurations(catalog_.fingerprint(added).name.file_path);
  return durations.size() > 1 && std::ranges::upper_bound(durations, max_ms) -
                                         std::ranges::lower_bound(durations, min_ms) ==
                                     1;
}

const std::vector<uint32_t>& RenameEvidence::GetSortedDurations(std::string_view file_path) {
  if (durations_by_file_.empty()) {
    for (size_t index = 0; index < results_.size(); ++index) {
      durations_by_file_[catalog_.fingerprint(results_.fingerprint[index]).name.file_path]
          .push_back(results_.duration_ms[index]);
    }
    for (auto& [path, durations] : durations_by_file_) std::ranges::sort(durations);
  }
  return durations_by_file_[file_path];
}

}  // namespace testscope::ingest
