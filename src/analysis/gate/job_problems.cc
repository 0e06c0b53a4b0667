#include "analysis/gate/job_problems.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace testscope::analysis {
namespace {

std::set<std::string_view> GetStageNames(const CiRun& ci_run) {
  std::set<std::string_view> stages;
  for (const JobList& attempt : ci_run.attempts) {
    for (const Stage& stage : attempt.front()->run->stages) stages.insert(stage.name);
  }
  return stages;
}

// Returns true if a later complete run in the same lane executed all stages of `ci_run`, which then
// does not need to finish.
bool IsSuperseded(const CiRun& ci_run, std::span<const CiRun> ci_runs) {
  return std::ranges::any_of(ci_runs, [&](const CiRun& other) {
    const Run& run = other.last_run();
    return run.complete() && !run.partial && run.start > ci_run.last_run().start &&
           other.lane() == ci_run.lane() &&
           std::ranges::includes(GetStageNames(other), GetStageNames(ci_run));
  });
}

// Returns true if a later attempt in another lane finished `shard` of the stage of `job`. A job's
// lanes are derived from its tests, so a job that crashed early or was never uploaded can be in a
// different lane than its rerun.
bool WasShardRerunInOtherLane(const JobDetails& job, Shard shard, const CiRun& ci_run,
                              std::span<const CiRun> ci_runs) {
  const auto get_job_key = [](const JobDetails& details) {
    return std::tie(details.source.provider, details.source.ci_run_id, details.cycle,
                    details.environment, details.stage);
  };
  const auto is_rerun = [&](const JobResults* other) {
    const JobDetails& later_job = other->details();
    return get_job_key(later_job) == get_job_key(job) && later_job.shard == shard &&
           later_job.source.attempt > job.source.attempt && other->finished;
  };
  return std::ranges::any_of(ci_runs, [&](const CiRun& other) {
    return &other != &ci_run && std::ranges::any_of(other.jobs(), is_rerun);
  });
}

bool WasRerunInOtherLane(const CiRun& ci_run, std::span<const CiRun> ci_runs) {
  return std::ranges::all_of(ci_run.jobs(), [&](const JobResults* job) {
    return job->tests.empty() &&
           WasShardRerunInOtherLane(job->details(), job->details().shard, ci_run, ci_runs);
  });
}

std::vector<uint32_t> FindMissingShards(const Stage& stage, const CiRun& ci_run,
                                        std::span<const CiRun> ci_runs) {
  JobDetails job = ci_run.attempts.back().front()->details();
  job.stage = stage.name;
  std::vector<uint32_t> missing = stage.missing_shards;
  std::erase_if(missing, [&](uint32_t index) {
    return WasShardRerunInOtherLane(job, {index, stage.shard_total}, ci_run, ci_runs);
  });
  return missing;
}

ProblemFinding MakeRunProblem(GateProblemKind kind, const Run& run) {
  return {kind, {run.cycle, run.environment}, &run};
}

ProblemFinding MakeMissingShardProblem(const Run& run, std::string_view stage, uint32_t shard_total,
                                       std::vector<uint32_t> missing_shards) {
  ProblemFinding problem = MakeRunProblem(GateProblemKind::kMissingShard, run);
  problem.stage = stage;
  problem.shard_total = shard_total;
  problem.missing_shards = std::move(missing_shards);
  return problem;
}

ProblemFinding MakeUnfinishedProblem(const Run& run, bool is_cancelled) {
  ProblemFinding problem = MakeRunProblem(GateProblemKind::kUnfinished, run);
  if (is_cancelled) problem.cause = ProblemFinding::Cause::kCancelled;
  return problem;
}

ProblemFinding MakeCrashProblem(const CiRun& ci_run) {
  ProblemFinding problem = MakeRunProblem(GateProblemKind::kCrash, ci_run.last_run());
  for (const JobList& attempt : ci_run.attempts) {
    const auto crashed = std::ranges::find_if(attempt, &JobResults::crashed);
    if (crashed == attempt.end()) continue;
    const Job& job = (*crashed)->job;
    problem.error = job.errors.empty() ? "" : GetFailureHeadline(job.errors[0]);
    problem.exit_code = job.errors.empty() ? job.exit_code : std::nullopt;
  }
  return problem;
}

void AddCiRunProblems(const CiRun& ci_run, std::span<const CiRun> ci_runs,
                      std::vector<ProblemFinding>& problems) {
  const Run& run = ci_run.last_run();
  if ((!run.complete() && IsSuperseded(ci_run, ci_runs)) || WasRerunInOtherLane(ci_run, ci_runs))
    return;
  bool had_missing_shards = false;
  for (const Stage& stage : run.stages) {
    had_missing_shards = had_missing_shards || !stage.missing_shards.empty();
    if (auto missing = FindMissingShards(stage, ci_run, ci_runs); !missing.empty()) {
      problems.push_back(
          MakeMissingShardProblem(run, stage.name, stage.shard_total, std::move(missing)));
    }
  }
  const bool is_cancelled = run.status == RunStatus::kCancelled;
  const bool lacks_only_shards =
      had_missing_shards && std::ranges::all_of(ci_run.attempts.back(), &JobResults::finished);
  if (is_cancelled || (!run.complete() && !lacks_only_shards))
    problems.push_back(MakeUnfinishedProblem(run, is_cancelled));
  if (run.crashed) problems.push_back(MakeCrashProblem(ci_run));
}

// Each shard without a CI run id is a separate run, so missing shards can only be detected across
// all runs of the commit.
void AddMissingStandaloneShards(std::span<const CiRun> ci_runs,
                                std::vector<ProblemFinding>& problems) {
  struct ReceivedShards {
    const Run* run = nullptr;
    std::set<uint32_t> indexes;
  };
  std::map<std::tuple<LaneKey, std::string_view, uint32_t>, ReceivedShards> stages;
  for (const CiRun& ci_run : ci_runs) {
    if (!ci_run.last_run().source.ci_run_id.empty()) continue;
    for (const JobResults* job : ci_run.jobs()) {
      const JobDetails& details = job->details();
      ReceivedShards& received = stages[{job->lane(), details.stage, details.shard.total}];
      received.run = job->run;
      received.indexes.insert(details.shard.index);
    }
  }
  for (const auto& [key, received] : stages) {
    const auto& [lane, stage, shard_total] = key;
    std::vector<uint32_t> missing;
    for (uint32_t index = 1; index <= shard_total; ++index) {
      if (!received.indexes.contains(index)) missing.push_back(index);
    }
    if (!missing.empty())
      problems.push_back(MakeMissingShardProblem(*received.run, stage, shard_total, missing));
  }
}

}  // namespace

std::vector<ProblemFinding> FindJobProblems(std::span<const CiRun> ci_runs) {
  std::vector<ProblemFinding> problems;
  for (const CiRun& ci_run : ci_runs) AddCiRunProblems(ci_run, ci_runs, problems);
  AddMissingStandaloneShards(ci_runs, problems);
  return problems;
}

std::vector<ProblemFinding> FindSingleJobProblems(std::span<const CiRun> ci_runs) {
  std::vector<ProblemFinding> problems;
  for (const CiRun& ci_run : ci_runs) {
    for (const JobResults* job : ci_run.attempts.back()) {
      if (!job->is_judged || job->has_ended_normally()) continue;
      problems.push_back(job->crashed ? MakeCrashProblem({.attempts = {JobList{job}}})
                                      : MakeUnfinishedProblem(*job->run, job->job.cancelled));
    }
  }
  return problems;
}

}  // namespace testscope::analysis
