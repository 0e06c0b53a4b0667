#include "analysis/core/lanes.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace testscope::analysis {

bool HasEnvironment(const Run& run, const Properties& required_pairs) {
  if (required_pairs.empty()) return true;
  const Properties pairs = ParseEnvironment(run.environment);
  return std::ranges::all_of(
      required_pairs, [&](const Property& pair) { return std::ranges::count(pairs, pair) > 0; });
}

std::vector<LaneKey> AssignLanes(std::span<const Run* const> runs) {
  const auto has_tests = [](const Run* run) { return run->counts.tests() > 0; };
  std::vector<LaneKey> lanes;
  std::set<LaneKey> lanes_without_tests;
  for (const Run* run : runs) {
    lanes.emplace_back(run->cycle, run->environment);
    if (!has_tests(run)) lanes_without_tests.insert(lanes.back());
  }
  for (size_t index = 0; index < runs.size() && !lanes_without_tests.empty(); ++index) {
    if (has_tests(runs[index])) lanes_without_tests.erase(lanes[index]);
  }
  if (lanes_without_tests.empty()) return lanes;

  std::map<std::tuple<LaneKey, std::string_view, std::string_view>, const Run*> reference_runs;
  const auto register_run = [&](const Run& run, bool replace) {
    for (const LaneKey& lane : lanes_without_tests) {
      if (lane.first != run.cycle || !HasEnvironment(run, ParseEnvironment(lane.second))) continue;
      for (const Stage& stage : run.stages) {
        const Run*& reference_run = reference_runs[{lane, run.source.branch, stage.name}];
        if (replace || reference_run == nullptr) reference_run = &run;
      }
    }
  };
  for (const Run* run : runs) {
    if (has_tests(run)) register_run(*run, /*replace=*/false);
  }
  for (size_t index = 0; index < runs.size(); ++index) {
    const Run& run = *runs[index];
    if (has_tests(&run)) {
      register_run(run, /*replace=*/true);
    } else if (!run.stages.empty()) {
      const auto reference_run =
          reference_runs.find({lanes[index], run.source.branch, run.stages[0].name});
      if (reference_run != reference_runs.end())
        lanes[index].second = reference_run->second->environment;
    }
  }
  return lanes;
}

}  // namespace testscope::analysis
