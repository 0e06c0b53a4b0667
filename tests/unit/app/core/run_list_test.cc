#include "app/core/run_list.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

namespace testscope::app {
namespace {

TEST(SharedRunList, AppliesChangesInOrderAndKeepsOlderListsValid) {
  std::mt19937 rng(1);
  std::map<RunId, testscope::Run> runs_by_id;
  SharedRunList list;
  std::vector<std::pair<SharedRunList, std::vector<testscope::Run>>> versions;
  for (int round = 0; round < 300; ++round) {
    std::map<RunId, testscope::Run> changes;
    for (size_t count = rng() % 4; count > 0; --count) {
      const auto id = static_cast<RunId>(1 + rng() % (5 + round / 4));
      runs_by_id[id] = changes[id] = {
          .id = id, .start = FromEpochMillis(rng() % 20), .wall_time = Millis(round)};
    }
    std::vector<testscope::Run> changed_runs, expected_runs;
    for (const auto& [id, run] : changes) changed_runs.push_back(run);
    for (const auto& [id, run] : runs_by_id) expected_runs.push_back(run);
    std::ranges::stable_sort(expected_runs, {}, &testscope::Run::start);
    list = list.WithChanges(std::move(changed_runs));
    versions.emplace_back(list, std::move(expected_runs));
  }
  for (const auto& [version, expected_runs] : versions) {
    ASSERT_EQ(version.runs().size(), expected_runs.size());
    for (size_t index = 0; index < expected_runs.size(); ++index)
      ASSERT_TRUE(*version.runs()[index] == expected_runs[index]);
  }
}

}  // namespace
}  // namespace testscope::app
