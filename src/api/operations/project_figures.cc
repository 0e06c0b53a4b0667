// The operations that compare the projects which the caller may read, over the last week.
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "api/convert/report.h"
#include "api/convert/report_rows.h"
#include "api/core/registry.h"
#include "app/core/application.h"
#include "app/reports/project_figures_cache.h"
#include "base/text.h"
#include "report/document/rounding.h"

namespace testscope::api {
namespace {

// The state of a project's default branch, in the order in which projects are listed.
enum class ProjectStatus : uint8_t {
  kFailed,
  kUnreadable,
  kUnfinished,
  kSkipped,  // The latest run of a lane skipped all of its tests.
  kPassed,
  kNoResults,
  kPending,  // The figures are not computed yet. Repeating the request continues with them.
};
BOOST_DESCRIBE_ENUM(ProjectStatus, kFailed, kUnreadable, kUnfinished, kSkipped, kPassed, kNoResults,
                    kPending)

// The members equal those of the project's report for the period from `start` to `end`.
struct ProjectFigures {
  Instant start;
  Instant end;
  std::optional<std::string> default_branch;
  std::optional<Instant> last_run_at;
  int64_t tests = 0;
  int64_t open_failures = 0;
  int64_t fixes = 0;
  std::optional<double> median_fix_s;
  std::optional<double> red_pct;
  int64_t flaky = 0;
  double flaky_minutes = 0;
};
BOOST_DESCRIBE_STRUCT(ProjectFigures, (),
                      (start, end, default_branch, last_run_at, tests, open_failures, fixes,
                       median_fix_s, red_pct, flaky, flaky_minutes))

struct ComparedProject {
  std::string name;
  ProjectStatus status = ProjectStatus::kPending;
  std::optional<std::string> error;       // Set if `status` is kUnreadable.
  std::optional<ProjectFigures> figures;  // Null if `status` is kUnreadable or kPending.
};
BOOST_DESCRIBE_STRUCT(ComparedProject, (), (name, status, error, figures))

struct ProjectComparison {
  std::vector<ComparedProject> items;
};
BOOST_DESCRIBE_STRUCT(ProjectComparison, (), (items))

constexpr Operation<NoParameters, ProjectComparison> kCompareProjects{
    {.name = "CompareProjects",
     .path = "/api/v1/analytics/projects",
     .access = Access::kReadAny,
     .summary = "The status, time to fix and flaky cost of every project"}};

// The projects that a response about teams does not cover.
struct OmittedProjects {
  std::vector<std::string> pending_projects;
  std::vector<std::string> unreadable_projects;
};
BOOST_DESCRIBE_STRUCT(OmittedProjects, (), (pending_projects, unreadable_projects))

struct TeamTotals {
  std::string owner;
  int64_t projects = 0;
  int64_t tests = 0;
  int64_t open_failures = 0;
  int64_t flaky = 0;
  double flaky_minutes = 0;
};
BOOST_DESCRIBE_STRUCT(TeamTotals, (), (owner, projects, tests, open_failures, flaky, flaky_minutes))

struct TeamList : OmittedProjects {
  std::vector<TeamTotals> items;  // Sorted by owner.
};
BOOST_DESCRIBE_STRUCT(TeamList, (OmittedProjects), (items))

constexpr Operation<NoParameters, TeamList> kListTeams{
    {.name = "ListTeams",
     .path = "/api/v1/analytics/teams",
     .access = Access::kReadAny,
     .summary = "The owners of tests in all projects, or in the one that is named"}};

struct GetTeamRequest {
  static constexpr std::array kRequired = {"owner"};

  std::string owner;
};
BOOST_DESCRIBE_STRUCT(GetTeamRequest, (), (owner))

// A team's row in the report of `project` for the period from `start` to `end`.
struct TeamProject : Team {
  std::string project;
  Instant start;
  Instant end;
};
BOOST_DESCRIBE_STRUCT(TeamProject, (Team), (project, start, end))

struct TeamOpenFailure : OpenFailure {
  std::string project;
};
BOOST_DESCRIBE_STRUCT(TeamOpenFailure, (OpenFailure), (project))

struct TeamFlakyTest : FlakyTest {
  std::string project;
};
BOOST_DESCRIBE_STRUCT(TeamFlakyTest, (FlakyTest), (project))

// The two lists of tests have the first 20 of each project.
struct TeamDetail : OmittedProjects {
  TeamTotals totals;
  std::vector<TeamProject> projects;
  std::vector<TeamOpenFailure> open_failures;  // Oldest first.
  std::vector<TeamFlakyTest> flaky;            // Most costly first.
};
BOOST_DESCRIBE_STRUCT(TeamDetail, (OmittedProjects), (totals, projects, open_failures, flaky))

constexpr Operation<GetTeamRequest, TeamDetail> kGetTeam{
    {.name = "GetTeam",
     .path = "/api/v1/analytics/team",
     .access = Access::kReadAny,
     .summary = "One owner's tests in all projects"}};

struct ReadableProject {
  std::string name;
  app::SharedProjectFigures entry;  // Null if it is pending.
};

// Returns the projects that the caller may read, or only the one that the request names.
Result<std::vector<ReadableProject>> LoadReadableProjects(const RequestContext& context) {
  std::vector<store::Project> projects = TRY(context.app.projects().ListProjects());
  std::erase_if(projects, [&](const store::Project& project) {
    return !context.caller.CanRead(project.name) ||
           (!context.project().empty() && context.project() != project.name);
  });
  app::AnalysisCache& cache = context.app.analysis_cache();
  auto entries = cache.project_figures().Load(context.app.projects(), cache, projects, context.now);
  std::vector<ReadableProject> readable_projects;
  for (size_t index = 0; index < projects.size(); ++index)
    readable_projects.push_back({std::move(projects[index].name), std::move(entries[index])});
  return readable_projects;
}

ProjectStatus ToProjectStatus(const analysis::DefaultBranchStatus& status) {
  if (status.is_failing.value_or(false)) return ProjectStatus::kFailed;
  if (status.is_unfinished) return ProjectStatus::kUnfinished;
  if (!status.is_failing.has_value() || status.passed == 0) return ProjectStatus::kNoResults;
  return status.is_skipped ? ProjectStatus::kSkipped : ProjectStatus::kPassed;
}

ComparedProject ToComparedProject(const ReadableProject& project) {
  if (project.entry == nullptr) return {project.name};
  const Result<analysis::ProjectFigures>& figures = project.entry->figures;
  if (!figures) return {project.name, ProjectStatus::kUnreadable, figures.error().message};
  return {project.name, ToProjectStatus(figures->status), std::nullopt,
          ProjectFigures{.start = figures->query.from,
                         .end = figures->query.until,
                         .default_branch = NullIfEmpty(figures->default_branch),
                         .last_run_at = figures->last_run_start,
                         .tests = figures->test_count,
                         .open_failures = figures->delivery.open_failures,
                         .fixes = figures->delivery.fixes,
                         .median_fix_s = figures->delivery.median_fix_s.transform(ToRoundedSeconds),
                         .red_pct = ToRoundedPercent(figures->delivery.red_pct),
                         .flaky = figures->flaky_count,
                         .flaky_minutes = report::RoundToDecimals(figures->flaky_minutes)}};
}

Result<ProjectComparison> CompareProjects(const RequestContext& context, NoParameters /*request*/) {
  ProjectComparison comparison{ConvertItems(TRY(LoadReadableProjects(context)), ToComparedProject)};
  std::ranges::stable_sort(comparison.items, {}, &ComparedProject::status);
  return comparison;
}

// Returns the teams of `project`. If it has no figures, adds it to `omitted` and returns none.
std::span<const analysis::TeamFigures> GetProjectTeams(const ReadableProject& project,
                                                       OmittedProjects& omitted) {
  if (project.entry != nullptr && project.entry->figures) return project.entry->figures->teams;
  (project.entry == nullptr ? omitted.pending_projects : omitted.unreadable_projects)
      .push_back(project.name);
  return {};
}

void AddToTeamTotals(const analysis::TeamRow& row, TeamTotals& totals) {
  if (totals.projects++ == 0) totals.owner = row.owner;
  totals.tests += row.tests;
  totals.open_failures += row.open_failures;
  totals.flaky += row.flaky;
  totals.flaky_minutes =
      report::RoundToDecimals(totals.flaky_minutes + report::RoundToDecimals(row.flaky_minutes));
}

Result<TeamList> ListTeams(const RequestContext& context, NoParameters /*request*/) {
  TeamList list;
  std::map<std::pair<bool, std::string>, TeamTotals> totals_by_owner;
  for (const ReadableProject& project : TRY(LoadReadableProjects(context))) {
    for (const analysis::TeamFigures& team : GetProjectTeams(project, list)) {
      const std::string& owner = team.row.owner;
      AddToTeamTotals(team.row,
                      totals_by_owner[{owner == analysis::kNoOwner, absl::AsciiStrToLower(owner)}]);
    }
  }
  for (auto& [key, totals] : totals_by_owner) list.items.push_back(std::move(totals));
  return list;
}

Result<TeamDetail> GetTeam(const RequestContext& context, const GetTeamRequest& request) {
  const std::string owner(Trim(request.owner));
  if (owner.empty()) return InvalidInput("owner must not be blank");
  TeamDetail detail;
  detail.totals.owner = owner;
  for (const ReadableProject& project : TRY(LoadReadableProjects(context))) {
    for (const analysis::TeamFigures& team : GetProjectTeams(project, detail)) {
      if (!absl::EqualsIgnoreCase(team.row.owner, owner)) continue;
      const analysis::Query& query = project.entry->figures->query;
      AddToTeamTotals(team.row, detail.totals);
      detail.projects.push_back({ToTeam(team.row), project.name, query.from, query.until});
      for (const analysis::OpenFailure& failure : team.open_failures)
        detail.open_failures.push_back({ToReportRow(failure), project.name});
      for (const analysis::FlakyTest& test : team.flaky_tests)
        detail.flaky.push_back({ToReportRow(test), project.name});
    }
  }
  std::ranges::stable_sort(detail.open_failures, {}, &TeamOpenFailure::since);
  std::ranges::stable_sort(detail.flaky, std::greater(), &TeamFlakyTest::cost_ms);
  return detail;
}

}  // namespace

void RegisterProjectFiguresOperations(Registry& registry) {
  registry.Add(kCompareProjects, CompareProjects);
  registry.Add(kListTeams, ListTeams);
  registry.Add(kGetTeam, GetTeam);
}

}  // namespace testscope::api
