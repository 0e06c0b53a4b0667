#include "analysis/flakiness/incidents.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <utility>

#include "analysis/core/change_key.h"
#include "analysis/failures/failure_mode.h"

namespace testscope::analysis {
namespace {

// The tests that had one error in one run.
struct ErrorOccurrence {
  const Run* run = nullptr;
  std::vector<TestId> tests;
};
using OccurrencesBySignature = absl::flat_hash_map<uint64_t, std::vector<ErrorOccurrence>>;

// Returns an empty list for each informative signature that enough tests share in some run.
OccurrencesBySignature FindWidespreadSignatures(std::span<const Entry> entries) {
  OccurrencesBySignature widespread;
  absl::flat_hash_map<uint64_t, size_t> test_counts;
  absl::flat_hash_map<uint64_t, const FailureMessage*> candidates;
  for (const Entry& entry : entries) {
    if (entry.counts.failed + entry.counts.flaky < int64_t{kMinIncidentTests}) continue;
    const RunDigest& results = *entry.results;
    test_counts.clear();
    for (const auto* records : {&results.failures, &results.retry_passes}) {
      for (const FailureRecord& record : *records) {
        const uint64_t hash = record.message->signature_hash;
        if (++test_counts[hash] == kMinIncidentTests) candidates[hash] = record.message.get();
      }
    }
  }
  for (const auto& [hash, message] : candidates) {
    if (IsInformativeSignature(message->signature)) widespread[hash];
  }
  return widespread;
}

const Incident* FindIncidentAt(std::span<const Incident> incidents, Instant time) {
  const auto incident = std::ranges::partition_point(
      incidents, [&](const Incident& candidate) { return candidate.runs.back()->start < time; });
  return incident != incidents.end() && incident->runs.front()->start <= time ? &*incident
                                                                              : nullptr;
}

std::vector<Incident> GroupIntoIncidents(std::span<const ErrorOccurrence> occurrences,
                                         std::string_view trunk) {
  std::vector<Incident> incidents;
  std::vector<const Run*> unmatched_runs;  // Recent runs with enough failures, all of one change.
  TestSet unhealthy_tests;
  auto oldest = occurrences.begin();
  for (const auto& [run, tests] : occurrences) {
    const Instant cutoff = run->start - kMaxIncidentGap;
    for (; oldest->run->start < cutoff; ++oldest) {
      if (FindIncidentAt(incidents, oldest->run->start) == nullptr)
        unhealthy_tests |= TestSet::FromIds(oldest->tests);
    }
    if (tests.size() < kMinIncidentTests ||
        (TestSet::FromIds(tests) - unhealthy_tests).size() < kMinIncidentTests) {
      continue;
    }
    if (!incidents.empty() && incidents.back().runs.back()->start >= cutoff) {
      incidents.back().runs.push_back(run);
      continue;
    }
    std::erase_if(unmatched_runs, [&](const Run* other) { return other->start < cutoff; });
    unmatched_runs.push_back(run);
    if (GetChangeKey(unmatched_runs.front()->source, trunk) != GetChangeKey(run->source, trunk))
      incidents.push_back({std::exchange(unmatched_runs, {})});
  }
  return incidents;
}

}  // namespace

IncidentIndex::IncidentIndex(std::span<const Entry> entries, std::string_view trunk) {
  OccurrencesBySignature occurrences = FindWidespreadSignatures(entries);
  if (occurrences.empty()) return;
  for (const Entry& entry : entries) {
    if (!entry.has_failed_attempts()) continue;
    for (const auto* records : {&entry.results->failures, &entry.results->retry_passes}) {
      for (const FailureRecord& record : *records) {
        const auto match = occurrences.find(record.message->signature_hash);
        if (match == occurrences.end()) continue;
        std::vector<ErrorOccurrence>& list = match->second;
        if (list.empty() || list.back().run != entry.run) list.push_back({entry.run});
        list.back().tests.push_back(record.test);
      }
    }
  }
  for (const auto& [hash, list] : occurrences) {
    if (auto incidents = GroupIntoIncidents(list, trunk); !incidents.empty())
      incidents_by_signature_[hash] = std::move(incidents);
  }
}

const Incident* IncidentIndex::Find(const Run& run, uint64_t signature_hash) const {
  const auto match = incidents_by_signature_.find(signature_hash);
  return match != incidents_by_signature_.end() ? FindIncidentAt(match->second, run.start)
                                                : nullptr;
}

}  // namespace testscope::analysis
