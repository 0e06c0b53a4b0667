#include "analysis/search/reruns.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

namespace testscope::analysis {
namespace {

// Returns the attempts of the CI run of `run`, up to `run` itself.
RunAttempts ListAttemptsUpTo(const History& history, const Run& run) {
  RunAttempts attempts;
  for (const Run* other : history.runs()) {
    if (other->source.attempt < run.source.attempt && IsSameCiRun(*other, run))
      attempts.push_back(other);
  }
  std::ranges::sort(attempts, {}, [](const Run* attempt) { return attempt->source.attempt; });
  attempts.push_back(&run);
  return attempts;
}

void AppendResultRow(const Results& source, size_t index, Results& out) {
  if (const FailureDetails* details = source.FindFailureDetails(index))
    out.failure_details.emplace_back(*details).index = out.size();
  out.fingerprint.push_back(source.fingerprint[index]);
  out.verdict.push_back(source.verdict[index]);
  out.duration_ms.push_back(source.duration_ms[index]);
}

}  // namespace

bool IsSameCiRun(const Run& a, const Run& b) {
  return !a.source.ci_run_id.empty() && a.source.ci_run_id == b.source.ci_run_id &&
         a.source.provider == b.source.provider && a.cycle == b.cycle &&
         a.environment == b.environment;
}

RunAttempts ListEffectiveAttempts(const History& history, const Run& run) {
  if (!run.partial_rerun) return {&run};
  RunAttempts attempts = ListAttemptsUpTo(history, run);
  const auto base = std::ranges::find_last(attempts, false, &Run::partial_rerun).begin();
  if (base != attempts.end()) attempts.erase(attempts.begin(), base);
  return attempts;
}

bool CoversFullSuite(const RunAttempts& attempts) {
  const Run& first = *attempts.front();
  return attempts.back()->complete() && first.counts.tests() > 0 && !first.partial;
}

Result<Results> ReadEffectiveResults(const History& history, const RunAttempts& attempts) {
  std::vector<Results> results(attempts.size());
  for (size_t i = 0; i < attempts.size(); ++i) TRY(history.ReadResults(*attempts[i], results[i]));
  if (results.size() == 1) return std::move(results.front());

  std::map<FingerprintId, std::pair<const Results*, size_t>> latest_rows;
  for (const Results& attempt_results : results) {
    for (size_t index = 0; index < attempt_results.size(); ++index)
      latest_rows[attempt_results.fingerprint[index]] = {&attempt_results, index};
  }
  Results effective_results;
  for (const auto& [id, row] : latest_rows) {
    const auto& [source, index] = row;
    // A failure such as initializationError disappears when its whole job is run again.
    const bool was_replaced = source != &results.back() &&
                              source->verdict[index] == Verdict::kFailed &&
                              !std::ranges::binary_search(attempts.back()->inherited_failures, id);
    if (!was_replaced) AppendResultRow(*source, index, effective_results);
  }
  return effective_results;
}

Result<std::vector<InheritedFailure>> ListInheritedFailures(const History& history,
                                                            const Run& run) {
  std::vector<InheritedFailure> failures;
  if (run.inherited_failures.empty()) return failures;
  std::set<FingerprintId> remaining(run.inherited_failures.begin(), run.inherited_failures.end());
  const RunAttempts attempts = ListAttemptsUpTo(history, run);
  Results results;
  for (const Run* attempt : attempts | std::views::reverse) {
    TRY(history.ReadResults(*attempt, results));
    for (const FailureDetails& details : results.failure_details) {
      if (results.verdict[details.index] == Verdict::kFailed &&
          remaining.erase(results.fingerprint[details.index]) > 0) {
        failures.push_back({attempt, GetTestResult(results, details.index)});
      }
    }
  }
  return failures;
}

}  // namespace testscope::analysis
