#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <random>
#include <ranges>

#include "base/format.h"
#include "gate/gate_scenario.h"

namespace testscope::app {
namespace {

// Returns a value in [0, limit). The generator's size would otherwise favor small values.
int GenerateIndex(size_t limit) {
  return *rc::gen::resize(100, rc::gen::inRange(0, static_cast<int>(limit)));
}

std::string GenerateTests(const std::vector<std::string>& outcomes) {
  std::string tests;
  for (const char* name : {"pays", "ships", "taxes"}) {
    const std::string& outcome = outcomes[GenerateIndex(outcomes.size())];
    if (!outcome.empty()) tests += Format("{}={} ", name, outcome);
  }
  return tests;
}

// Returns a history, and a commit with up to two attempts in two environments.
std::vector<Job> GenerateGateJobs() {
  Scenario scenario;
  for (int remaining = 2 + GenerateIndex(4); remaining > 0; --remaining) {
    const int pull_request = std::max(0, GenerateIndex(5) - 2);
    for (const std::string environment : {"os=linux", "os=mac"}) {
      scenario.push_back(
          InChange(pull_request, GenerateTests({"P", "P", "P", "TP", "T", "A"}),
                   {.environment = environment, .same_ci_run = environment == "os=mac"}));
    }
  }
  for (const char* environment : {"os=linux", "os=mac"}) {
    const uint32_t attempt_count = 1 + GenerateIndex(2);
    for (uint32_t attempt = 1; attempt <= attempt_count; ++attempt) {
      scenario.push_back(
          InCommit("adds " + GenerateTests({"P", "P", "P", "P", "P", "TP", "T", "TT", "A", ""}),
                   {.environment = environment, .attempt = attempt}));
    }
  }
  return BuildJobs(scenario);
}

bool IsGatedJob(const Job& job) { return job.details.source.ci_run_id == "gated"; }

Job& PickGatedJob(std::vector<Job>& jobs) {
  return jobs[jobs.size() - 1 - GenerateIndex(std::ranges::count_if(jobs, IsGatedJob))];
}

bool IsBlocked(const std::vector<Job>& jobs) { return GateStore(jobs).Evaluate().is_blocked(); }

RC_GTEST_PROP(GatePropertyTest, AddingAFailureNeverUnblocks, ()) {
  std::vector<Job> jobs = GenerateGateJobs();
  const bool was_blocked = IsBlocked(jobs);
  RC_CLASSIFY(was_blocked, "blocked");
  std::vector<Execution>& executions = PickGatedJob(jobs).executions;
  const auto position = executions.begin() + GenerateIndex(executions.size());
  Execution failed = BuildJobs({InCommit(*rc::gen::element("x=T", "x=A", "x=E"))})[0].executions[0];
  failed.name = position->name;
  failed.attempt = position->attempt;
  if (position->verdict == Verdict::kPassed && *rc::gen::arbitrary<bool>()) {
    *position = failed;
  } else {
    for (Execution& later : std::ranges::subrange(position, executions.end())) {
      if (later.name.title == failed.name.title) ++later.attempt;
    }
    executions.insert(position, failed);
  }
  RC_ASSERT(!was_blocked || IsBlocked(jobs));
}

// A test that has no result in any job, although one of them has no failure, is indistinguishable
// from a deleted test. So the lost result must not be the last one of its test.
RC_GTEST_PROP(GatePropertyTest, LosingAPassNeverUnblocks, ()) {
  std::vector<Job> jobs = GenerateGateJobs();
  const bool was_blocked = IsBlocked(jobs);
  std::vector<Execution>& executions = PickGatedJob(jobs).executions;
  const auto position = executions.begin() + GenerateIndex(executions.size());
  RC_PRE(position->verdict == Verdict::kPassed);
  const std::string title = position->name.title;
  executions.erase(position);
  RC_PRE(std::ranges::any_of(jobs, [&](const Job& job) {
    return IsGatedJob(job) &&
           std::ranges::contains(job.executions, title,
                                 [](const Execution& execution) { return execution.name.title; });
  }));
  RC_CLASSIFY(was_blocked, "blocked");
  RC_ASSERT(!was_blocked || IsBlocked(jobs));
}

RC_GTEST_PROP(GatePropertyTest, UploadOrderDoesNotMatter, ()) {
  std::vector<Job> jobs = GenerateGateJobs();
  const std::string expected = SummarizeGate(GateStore(jobs).Evaluate());
  std::ranges::shuffle(jobs, std::mt19937(GenerateIndex(1'000'000)));
  RC_ASSERT(SummarizeGate(GateStore(jobs).Evaluate()) == expected);
}

}  // namespace
}  // namespace testscope::app
