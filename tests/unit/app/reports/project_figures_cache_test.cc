#include "app/reports/project_figures_cache.h"

#include <gtest/gtest.h>

#include "store_fixture.h"

namespace testscope::app {
namespace {

class ProjectFiguresCacheTest : public StoreTest {
 protected:
  void SubmitProjectJob(const std::string& project, int ci_run_number, const std::string& attempt) {
    Job job = MakeJob(ci_run_number, {attempt});
    job.details.project = project;
    SubmitJob(std::move(job));
  }

  std::vector<SharedProjectFigures> LoadFigures(Millis time_budget, Instant now = kFirstDay) {
    AnalysisCache& cache = service_->analysis_cache();
    return cache.project_figures().Load(
        service_->projects(), cache, service_->projects().ListProjects().value(), now, time_budget);
  }

  static constexpr Millis kUnlimited = std::chrono::hours(1);
};

TEST_F(ProjectFiguresCacheTest, RecomputesOnlyChangedProjects) {
  SubmitProjectJob("a", -2, "a/adds");
  SubmitProjectJob("b", -2, "a/adds");
  const auto first = LoadFigures(kUnlimited);
  SubmitProjectJob("b", -1, "!a/adds");
  const auto second = LoadFigures(kUnlimited);
  EXPECT_EQ(second[0], first[0]);
  EXPECT_EQ(second[1]->figures->status.is_failing, true);
}

TEST_F(ProjectFiguresCacheTest, OmitsOutdatedFiguresBeyondTimeBudget) {
  for (const char* project : {"a", "b"}) SubmitProjectJob(project, -2, "a/adds");
  LoadFigures(kUnlimited);
  for (const char* project : {"a", "b"}) SubmitProjectJob(project, -1, "!a/adds");
  EXPECT_EQ(LoadFigures(Millis(0))[1], nullptr);
  for (const SharedProjectFigures& entry : LoadFigures(Millis(0)))
    EXPECT_EQ(entry->figures->status.is_failing, true);
}

TEST_F(ProjectFiguresCacheTest, ExpiresWhenFutureRunStarts) {
  SubmitProjectJob("a", -1, "a/adds");
  Job future_job = MakeJob(0, {"!a/adds"});
  future_job.details.project = "a";
  future_job.start = kFirstDay + std::chrono::seconds(3);
  SubmitJob(future_job);
  // A failure counts for the status before its run starts, but not for the other figures.
  EXPECT_EQ(LoadFigures(kUnlimited)[0]->figures->status.is_failing, true);
  EXPECT_EQ(LoadFigures(kUnlimited)[0]->figures->status.failed, 0);
  EXPECT_EQ(LoadFigures(kUnlimited, *future_job.start)[0]->figures->status.failed, 1);
}

}  // namespace
}  // namespace testscope::app
