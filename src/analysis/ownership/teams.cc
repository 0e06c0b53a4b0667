#include "analysis/ownership/teams.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "analysis/core/statistics.h"
#include "analysis/failures/changes.h"

namespace testscope::analysis {
namespace {

struct Team {
  TeamRow row;
  FlakyCost cost;
  std::vector<Millis> fix_durations;
};

class TeamTable {
 public:
  explicit TeamTable(const Context& context)
      : catalog_(context.catalog()), owners_(context.codeowners, context.catalog()) {}

  // Returns the teams that own `test`. The reference is valid until the next call.
  const std::vector<Team*>& GetTeams(TestId test) {
    const uint32_t label_group = catalog_.label_group_of(catalog_.current_fingerprint(test));
    if (std::exchange(last_label_group_, label_group) == label_group) return last_teams_;
    const Owners& owners = owners_.GetOwners(test);
    if (!last_teams_.empty() && owners == last_owners_) return last_teams_;
    last_owners_ = owners;
    last_teams_.clear();
    for (const std::string& owner : owners) last_teams_.push_back(&GetOrCreateTeam(owner));
    if (owners.empty()) last_teams_.push_back(&GetOrCreateTeam(std::string(kNoOwner)));
    return last_teams_;
  }

  Teams BuildTeams() {
    Teams teams;
    for (auto& [owner, team] : by_owner_) {
      team.row.flaky_minutes = team.cost.minutes();
      team.row.fixes = std::ssize(team.fix_durations);
      team.row.median_fix_s = ComputeMedianSeconds(team.fix_durations);
      teams.rows.push_back(team.row);
      teams.has_owners |= owner != kNoOwner;
    }
    std::ranges::stable_sort(teams.rows, {}, [](const TeamRow& row) {
      return std::tuple(row.owner == kNoOwner, -row.open_failures, -row.failing, -row.flaky);
    });
    return teams;
  }

 private:
  // Matches `owner` case-insensitively. A team keeps the capitalization of its first occurrence.
  Team& GetOrCreateTeam(const std::string& owner) {
    Team& team = by_owner_[absl::AsciiStrToLower(owner)];
    if (team.row.owner.empty()) team.row.owner = owner;
    return team;
  }

  const Catalog& catalog_;
  OwnerLookup owners_;
  std::map<std::string, Team> by_owner_;  // Keyed by the lower-case owner name.
  std::optional<uint32_t> last_label_group_;
  Owners last_owners_;
  std::vector<Team*> last_teams_;
};

}  // namespace

Teams GroupByOwner(const Context& context, const std::vector<Suite>& suites,
                   const Delivery& delivery, const FlakyList& flaky) {
  TeamTable table(context);
  for (const Suite& suite : suites) {
    for (const SuiteMember& member : suite.latest) {
      if (!context.MatchesOwner(member.test)) continue;
      for (Team* team : table.GetTeams(member.test)) ++team->row.tests;
    }
  }
  for (const SuiteMember& member : FindStillFailingTests(context, suites)) {
    for (Team* team : table.GetTeams(member.test)) ++team->row.failing;
  }
  for (const FlakyTest& item : flaky.items) {
    for (Team* team : table.GetTeams(item.test.id)) {
      ++team->row.flaky;
      team->cost.retry_time += item.cost.retry_time;
      team->cost.failed_run_ms += item.cost.failed_run_ms;
    }
  }
  for (const FixedFailure& fix : delivery.fixed_tests) {
    for (Team* team : table.GetTeams(fix.test.id))
      team->fix_durations.push_back(fix.fixed_at - fix.since);
  }
  for (const OpenFailure& open_failure : delivery.oldest_open) {
    for (Team* team : table.GetTeams(open_failure.test.id)) {
      ++team->row.open_failures;
      team->row.oldest_open = std::max(team->row.oldest_open, OptionalDuration(open_failure.age));
    }
  }
  return table.BuildTeams();
}

}  // namespace testscope::analysis
