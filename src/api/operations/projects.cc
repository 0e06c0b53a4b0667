#include "api/operations/projects.h"

#include "analysis/summary/overview.h"
#include "api/convert/run.h"
#include "api/core/registry.h"
#include "app/core/application.h"
#include "app/core/default_branch.h"
#include "app/reports/reports.h"
#include "base/text.h"

namespace testscope::api {
namespace {

ProjectSummary ToProjectSummary(const store::Project& project) {
  return {project.name, ToUnderlying(project.id), project.revision};
}

Result<List<ProjectSummary>> ListProjects(const RequestContext& context, NoParameters /*request*/) {
  List<ProjectSummary> projects;
  for (const auto& project : TRY(context.app.projects().ListProjects())) {
    if (context.caller.CanRead(project.name)) projects.items.push_back(ToProjectSummary(project));
  }
  return projects;
}

Result<ProjectSummary> CreateProject(RequestContext& context, const CreateProjectRequest& request) {
  if (Trim(ToCleanText(request.body.name)).empty()) return InvalidInput("name must not be blank");
  app::ProjectRepository& projects = context.app.projects();
  const std::string name = TRY(projects.ResolveName(request.body.name));
  if (std::ranges::contains(TRY(projects.ListProjects()), name, &store::Project::name))
    return InvalidInput("the project \"{}\" already exists", name);
  const store::Project project = TRY(projects.EnsureProject(name));
  context.audit = {.action = Format("Create the project {}", name)};
  return ToProjectSummary(project);
}

OverviewLane ToOverviewLane(const analysis::LaneState& lane, Instant now) {
  const auto convert_run = [&](const analysis::RecentLaneRun& lane_run) {
    const Run& run = *lane_run.run;
    RecentRun recent_run{run.id, GetRunState(run, now), run.start, run.counts.failed};
    if (lane_run.has_skipped_all_tests) recent_run.skipped = true;
    return recent_run;
  };
  return {std::string(lane.cycle),
          NullIfEmpty(lane.environment),
          ToRunSummary(*lane.latest, now),
          lane.failing_since,
          ConvertItems(lane.recent_runs, convert_run),
          lane.absent_test_count,
          NullIfZero(lane.first_failed_run),
          lane.is_skipped ? Omittable<bool>(true) : std::nullopt};
}

OverviewCycle ToOverviewCycle(const analysis::CycleUsage& cycle) {
  return {std::string(cycle.name), cycle.run_count, cycle.last_run};
}

Result<ProjectOverview> GetOverview(const RequestContext& context, GetOverviewRequest request) {
  const auto view = TRY(context.app.projects().OpenView(context.project()));
  const analysis::Query query = analysis::MakeLast30DaysQuery(request.until.value_or(context.now));
  const analysis::Context analysis_context =
      TRY(app::LoadAnalysisContext(context.app.analysis_cache(), *view, query));
  const analysis::Overview overview =
      analysis::BuildOverview(*view, analysis_context, request.until.value_or(Instant::max()));
  const auto convert_lane = [&](const analysis::LaneState& lane) {
    return ToOverviewLane(lane, context.now);
  };
  return ProjectOverview{
      .runs = overview.run_count,
      .last_run_at = overview.last_run,
      .default_branch = NullIfEmpty(overview.default_branch),
      .lanes = ConvertItems(overview.lanes, convert_lane),
      .cycles = ConvertItems(overview.cycles, ToOverviewCycle),
      .environments = {overview.environments.begin(), overview.environments.end()},
      .branches = {overview.branches.begin(), overview.branches.end()},
      .project = view->project().name};
}

Result<DefaultBranchSetting> SetDefaultBranch(RequestContext& context,
                                              const SetDefaultBranchRequest& request) {
  const std::string branch = TRY(app::SetDefaultBranch(
      context.app.database(), context.app.projects(), context.project(), request.body.name));
  const std::string project = TRY(context.app.projects().ResolveName(context.project()));
  context.audit = AuditNote{branch.empty() ? "Infer the default branch from the runs"
                                           : "Set the default branch to " + branch,
                            project};
  return DefaultBranchSetting{NullIfEmpty(branch)};
}

}  // namespace

void RegisterProjectsOperations(Registry& registry) {
  registry.Add(kListProjects, ListProjects);
  registry.Add(kCreateProject, CreateProject);
  registry.Add(kGetOverview, GetOverview);
  registry.Add(kSetDefaultBranch, SetDefaultBranch);
}

}  // namespace testscope::api
