#include "analysis/gate/ci_runs.h"

#include <algorithm>
#include <tuple>

namespace testscope::analysis {

std::vector<CiRun> GroupIntoCiRuns(std::span<const JobResults> jobs) {
  const auto get_ci_run_key = [](const JobResults* job) {
    const Source& source = job->run->source;
    const bool is_standalone = source.ci_run_id.empty();
    return std::tuple(
        job->lane(), std::string_view(source.provider), std::string_view(source.ci_run_id),
        is_standalone ? job->run->start : Instant(), is_standalone ? job->run->id : RunId{});
  };
  JobList sorted_jobs;
  for (const JobResults& job : jobs) sorted_jobs.push_back(&job);
  std::ranges::stable_sort(sorted_jobs, {}, [&](const JobResults* job) {
    return std::tuple(get_ci_run_key(job), job->run->source.attempt, job->run->id,
                      std::string_view(job->details().stage), job->details().shard, job->job.start);
  });
  std::vector<CiRun> ci_runs;
  const JobResults* previous = nullptr;
  for (const JobResults* job : sorted_jobs) {
    if (previous == nullptr || get_ci_run_key(previous) != get_ci_run_key(job))
      ci_runs.emplace_back();
    if (previous == nullptr || previous->run != job->run) ci_runs.back().attempts.emplace_back();
    ci_runs.back().attempts.back().push_back(job);
    previous = job;
  }
  return ci_runs;
}

}  // namespace testscope::analysis
