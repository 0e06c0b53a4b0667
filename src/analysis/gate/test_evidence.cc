#include "analysis/gate/test_evidence.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <functional>
#include <ranges>

#include "analysis/core/change_key.h"
#include "analysis/core/run_rules.h"
#include "analysis/flakiness/run_counts.h"
#include "analysis/gate/chance.h"
#include "model/default_branch.h"

namespace testscope::analysis {
namespace {

class EvidenceCollector {
 public:
  EvidenceCollector(const Context& context, const std::function<bool(const Run&)>& is_own_run,
                    GateInput& input)
      : context_(context), input_(input), modes_(context.MakeModeLoader()) {
    std::map<LaneKey, std::vector<const Run*>> base_runs;
    for (const Entry& entry : context.timeline.GetEntriesIn(Period::kCurrent)) {
      if (is_own_run(*entry.run)) {
        own_runs_.insert(entry.run);
        own_entries_.push_back(&entry);
        change_start_ = std::min(change_start_, entry.start());
      } else if (!entry.is_outage) {
        other_entries_.push_back(&entry);
        if (!CountsForBranch(*entry.run, input.base_branch)) continue;
        const LaneKey lane(entry.run->cycle, entry.run->environment);
        base_runs[lane].push_back(entry.run);
        if (!IsRerunOfOlderCommit(base_runs[lane])) base_entries_[lane].push_back(&entry);
      }
    }
  }

  Status AddHistories(const TestSet& tests) {
    FailureHistories histories = CollectFailureHistories(
        context_.timeline, context_.streaks, context_.classification.incidents, tests,
        [&](const Run& run) { return !own_runs_.contains(&run); });
    TestSet tests_with_failures;
    for (auto& [test, history] : histories) {
      // To bound the number of reads, a very long history loses its oldest runs.
      constexpr size_t kMaxFailureCount = 200;
      if (const size_t count = history.failures.size(); count > kMaxFailureCount)
        history = SliceFailureHistory(history, count - kMaxFailureCount, count);
      TRY(LoadPastFailureModes(test, modes_, history));
      if (!history.failures.empty()) tests_with_failures.Append(test);
      input_.tests[test].history = std::move(history);
    }
    for (auto& [test, run_counts] : CountRunsByEnvironment(other_entries_, tests_with_failures))
      input_.tests[test].run_count_by_environment = std::move(run_counts);
    return {};
  }

  void AddFlakeCounts() {
    std::map<std::string_view, std::vector<int64_t>> counts_by_cycle;
    for (const Entry* entry : other_entries_) {
      const RunDigest& results = *entry->results;
      if (!entry->has_results()) continue;
      const auto is_flake = [&](const FailureRecord& failure) {
        return context_.classification.evidence[ToUnderlying(failure.test)].any() &&
               !input_.incidents.Contains(*entry->run, *failure.message);
      };
      // A regression that several changes share must not make itself seem usual.
      counts_by_cycle[entry->run->cycle].push_back(
          std::ranges::count_if(results.retry_passes, is_flake) +
          (entry->on_trunk ? std::ranges::count_if(results.failures, is_flake)
                           : std::min<int64_t>(std::ranges::count_if(results.failures, is_flake),
                                               kMaxUncheckedFlakeCount)));
    }
    for (auto& [cycle, counts] : counts_by_cycle) {
      std::ranges::sort(counts, std::greater());
      input_.flake_counts_by_cycle[cycle] = {
          std::ranges::fold_left(counts, 0.0, std::plus()) / static_cast<double>(counts.size()),
          counts.size() > 1 ? counts[1] : 0};
    }
  }

  Status AddChangeFailures(const TestSet& tests) {
    if (input_.is_on_base) return {};
    absl::flat_hash_set<const Run*> commit_runs;
    Instant commit_start = Instant::max();
    for (const JobResults& job : input_.jobs) {
      commit_runs.insert(job.run);
      commit_start = std::min(commit_start, job.run->start);
    }
    std::map<std::string_view, TestSet> passed_by_environment;
    for (const Entry* entry : own_entries_ | std::views::reverse) {
      const Run& run = *entry->run;
      if (commit_runs.contains(&run) || run.start > commit_start || IsOutage(run)) continue;
      TestSet& passed_later = passed_by_environment[run.environment];
      passed_later |= tests & entry->results->passed;
      for (const FailureRecord& failure : entry->results->failures) {
        if (!tests.Contains(failure.test) || passed_later.Contains(failure.test) ||
            input_.incidents.Contains(run, *failure.message)) {
          continue;
        }
        input_.tests[failure.test].change_failures.push_back(
            {.run = &run,
             .message = failure.message->text,
             .failed_attempts = failure.failed_attempts,
             .modes = TRY(modes_.LoadAttemptModes(run, failure.test))});
      }
    }
    return {};
  }

  // Returns whether the base has run `cycle` in full, without which no test counts as added.
  bool HasFullBaseRun(std::string_view cycle) const {
    return std::ranges::any_of(
        context_.timeline.GetEntriesIn(Period::kCurrent) | std::views::reverse,
        [&](const Entry& entry) {
          const Run& run = *entry.run;
          return run.cycle == cycle && !own_runs_.contains(&run) &&
                 CountsForBranch(run, input_.base_branch) && CoversFullSuite(run, run.partial);
        });
  }

  // Returns those of `tests` that neither the base nor two earlier changes have. A single one may
  // be this change under another name, or its parent.
  TestSet RemoveExistingTests(TestSet tests) const {
    std::map<TestId, std::string> change_by_test;
    for (const Entry& entry :
         context_.timeline.GetEntriesIn(Period::kCurrent) | std::views::reverse) {
      if (tests.empty()) break;
      if (own_runs_.contains(entry.run)) continue;
      const TestSet present_tests = entry.results->FilterPresentTests(tests);
      if (CountsForBranch(*entry.run, input_.base_branch) || entry.on_trunk) {
        tests = tests - present_tests;
      } else if (entry.start() < change_start_) {
        const std::string change = GetChangeKey(entry.run->source, input_.base_branch);
        TestSet shared_tests;
        for (const TestId test : present_tests) {
          if (change_by_test.try_emplace(test, change).first->second != change)
            shared_tests.Append(test);
        }
        tests = tests - shared_tests;
      }
    }
    return tests;
  }

  void MarkAddedTests(const TestSet& tests) {
    for (const TestId test : RemoveExistingTests(tests)) {
      input_.tests[test].is_added = HasFullBaseRun(context_.catalog().test(test).cycle);
    }
  }

  Status AddBaseResults(const Run& run, const TestSet& tests) {
    const Entries& base_entries = base_entries_[{run.cycle, run.environment}];
    const auto count_at_start =
        std::ranges::upper_bound(base_entries, FindCiRunStart(run), {}, &Entry::start) -
        base_entries.begin();
    for (const TestId test : tests) {
      input_.tests[test].base_by_run[run.id] = {
          TRY(FindBaseResult(test, base_entries, base_entries.size())),
          TRY(FindBaseResult(test, base_entries, count_at_start))};
    }
    return {};
  }

 private:
  // Returns the start of the first attempt of `run`. A rerun tests the same code.
  Instant FindCiRunStart(const Run& run) const {
    Instant start = run.start;
    for (const JobResults& job : input_.jobs) {
      if (!run.source.ci_run_id.empty() && job.run->source.ci_run_id == run.source.ci_run_id)
        start = std::min(start, job.run->start);
    }
    return start;
  }

  // Returns the last result of `test` in the first `count` of `entries`. A test that was skipped or
  // removed since has none.
  Result<BaseResult> FindBaseResult(TestId test, std::span<const Entry* const> entries,
                                    size_t count) {
    BaseResult result;
    std::vector<const Run*> runs_without_test;
    for (const Entry* entry : entries.first(count) | std::views::reverse) {
      const RunDigest& results = *entry->results;
      if (!results.failed.Contains(test) && !results.passed.Contains(test)) {
        if (results.skipped.Contains(test)) break;
        if (CoversFullSuite(*entry->run, entry->run->partial || entry->partial))
          runs_without_test.push_back(entry->run);
        continue;
      }
      const auto has_removed_test = [&](const Run* later) {
        return HasAllStages(*later, *entry->run);
      };
      if (std::ranges::any_of(runs_without_test, has_removed_test)) break;
      runs_without_test.clear();
      if (results.failed.Contains(test)) {
        result.first_failure = entry->run;
        if (result.run != nullptr) continue;
        result.run = entry->run;
        result.message = results.GetFailureMessage(test)->text;
      } else {
        if (result.run == nullptr) result.run = entry->run;
        break;
      }
    }
    if (result.first_failure == nullptr) return result;
    const std::string& commit = result.run->source.commit;
    result.passed_on_same_commit =
        !commit.empty() && std::ranges::any_of(entries, [&](const Entry* entry) {
          return entry->run->source.commit == commit && entry->results->passed.Contains(test);
        });
    result.modes = TRY(modes_.LoadAttemptModes(*result.run, test));
    return result;
  }

  const Context& context_;
  GateInput& input_;
  FailureModeLoader modes_;
  absl::flat_hash_set<const Run*> own_runs_;
  Instant change_start_ = Instant::max();
  Entries own_entries_;
  Entries other_entries_;  // Without outages, as is the next member.
  std::map<LaneKey, Entries> base_entries_;
};

}  // namespace

Status CollectTestEvidence(const Context& context,
                           const std::function<bool(const Run&)>& is_own_run, GateInput& input) {
  std::vector<TestId> test_ids;
  std::map<const Run*, std::vector<TestId>> test_ids_by_run;
  for (const JobResults& job : input.jobs) {
    if (!job.is_judged) continue;
    for (const JobFailure& failure : job.failures) {
      test_ids.push_back(failure.test);
      test_ids_by_run[job.run].push_back(failure.test);
    }
  }
  const TestSet tests = TestSet::FromIds(std::move(test_ids));
  input.incidents = context.classification.incidents;
  EvidenceCollector collector(context, is_own_run, input);
  TRY(collector.AddHistories(tests));
  TRY(collector.AddChangeFailures(tests));
  collector.AddFlakeCounts();
  collector.MarkAddedTests(tests);
  for (const auto& [run, run_test_ids] : test_ids_by_run) {
    TRY(collector.AddBaseResults(*run, TestSet::FromIds(run_test_ids)));
  }
  return {};
}

std::optional<TestSet> FindAddedTests(const Context& context,
                                      const std::function<bool(const Run&)>& is_own_run,
                                      std::string_view base_branch, std::string_view cycle,
                                      TestSet tests) {
  GateInput input{.base_branch = std::string(base_branch)};
  const EvidenceCollector collector(context, is_own_run, input);
  if (!collector.HasFullBaseRun(cycle)) return std::nullopt;
  return collector.RemoveExistingTests(std::move(tests));
}

}  // namespace testscope::analysis
