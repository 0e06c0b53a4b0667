#include "analysis/summary/project_figures.h"

#include <absl/strings/ascii.h>

#include <map>
#include <utility>

#include "analysis/delivery/delivery.h"
#include "analysis/flakiness/flaky_tests.h"
#include "analysis/ownership/teams.h"

namespace testscope::analysis {
namespace {

std::vector<TeamFigures> BuildTeamFigures(const Context& context, Teams teams,
                                          const Delivery& delivery, const FlakyList& flaky) {
  if (!teams.has_owners) return {};
  std::vector<TeamFigures> figures;
  std::map<std::string, size_t> index_by_owner;
  for (TeamRow& row : teams.rows) {
    index_by_owner[absl::AsciiStrToLower(row.owner)] = figures.size();
    figures.push_back({std::move(row)});
  }
  OwnerLookup lookup(context.codeowners, context.catalog());
  const Owners no_owner = {std::string(kNoOwner)};
  const auto distribute_rows = [&](const auto& rows, auto team_list) {
    for (const auto& row : rows) {
      const Owners& owners = lookup.GetOwners(row.test.id);
      for (const std::string& owner : owners.empty() ? no_owner : owners) {
        auto& list = figures[index_by_owner.at(absl::AsciiStrToLower(owner))].*team_list;
        if (list.size() < kMaxTeamTestCount) list.push_back(row);
      }
    }
  };
  distribute_rows(delivery.oldest_open, &TeamFigures::open_failures);
  distribute_rows(flaky.items, &TeamFigures::flaky_tests);
  return figures;
}

}  // namespace

Result<ProjectFigures> ComputeProjectFigures(const Context& context) {
  const std::vector<Suite> suites = FindSuites(context.timeline);
  const Delivery delivery = MeasureDelivery(context);
  const FlakyCosts costs = ComputeFlakyCosts(context, Period::kCurrent,
                                             TRY(FindFailureCauses(context, Period::kCurrent)));
  FlakyList flaky = ListFlakyTests(context);
  RankByCost(costs, flaky.items);
  ProjectFigures figures{
      .query = context.query(),
      .default_branch = context.timeline.trunk,
      .status = GetDefaultBranchStatus(context),
      .delivery = static_cast<const DeliveryMetrics&>(delivery),
      .flaky_count = std::ssize(flaky.items),
      .flaky_minutes = costs.total.minutes(),
      .teams = BuildTeamFigures(context, GroupByOwner(context, suites, delivery, flaky), delivery,
                                flaky)};
  if (!context.timeline.entries.empty())
    figures.last_run_start = context.timeline.entries.back().start();
  for (const Suite& suite : suites) figures.test_count += std::ssize(suite.latest);
  return figures;
}

}  // namespace testscope::analysis
