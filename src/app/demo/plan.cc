#include <algorithm>
#include <array>
#include <chrono>

#include "app/demo/pipelines.h"
#include "base/format.h"
#include "base/hash.h"

namespace testscope::app::demo {
namespace {

using FractionalDays = std::chrono::duration<double, std::chrono::days::period>;
using std::chrono::minutes;

constexpr std::array kBranchNameFormats = {"feature/{}-redesign", "fix/{}-edge-cases",
                                           "chore/{}-cleanup", "feature/faster-{}"};
// The newest pipelines run on the default branch at these ages, regardless of the weekday and time.
constexpr std::array kRecentPushAges = {0.8, 0.55, 0.25, 0.12, 0.025};
// The scripted regressions start just before these ages, so that each is observed even on a weekend
// without other pushes.
constexpr std::array kScenarioPushAges = {90.05, 89.8, 30.05, 29.8, 7.05, 6.8, 6.15,
                                          5.9,   5.55, 4.35,  2.55, 2.3,  2.05};

class Planner {
 public:
  Planner(Suites& suites, Instant now, RandomGenerator& random)
      : suites_(suites), now_(now), random_(random) {}

  std::vector<Pipeline> Plan() && {
    const auto today = std::chrono::floor<std::chrono::days>(now_);
    for (int days_ago = kHistoryDays; days_ago >= 0; --days_ago)
      PlanDay(today - std::chrono::days(days_ago));
    std::erase_if(pipelines_, [](const Pipeline& pipeline) {
      return pipeline.age < 0.04 || pipeline.age > kHistoryDays;
    });
    for (const double age : kRecentPushAges) AddPipeline(AgeToInstant(now_, age), "push");
    for (const double age : kScenarioPushAges) AddPipeline(AgeToInstant(now_, age), "push");
    for (const double age : {3.2, 41.0, 97.0})
      AddPipeline(AgeToInstant(now_, age), "push").incident = PipelineIncident::kCrash;
    for (const double age : {1.5, 23.0})
      AddPipeline(AgeToInstant(now_, age), "push").incident = PipelineIncident::kOutage;
    ++pull_request_;
    AddToPullRequest(AgeToInstant(now_, 3.7), "fix/cart-rounding").incident =
        PipelineIncident::kFlakyFailure;
    std::ranges::stable_sort(pipelines_, {}, &Pipeline::start);
    int ci_run_number = 7000;
    for (Pipeline& pipeline : pipelines_) AssignIdentifiers(pipeline.source, ++ci_run_number);
    for (double age = kHistoryDays - 3; age > 8; age -= random_.NextInRange(5, 12))
      AddRandomRegression(age);
    return std::move(pipelines_);
  }

 private:
  void PlanDay(std::chrono::sys_days day) {
    AddPipeline(day + minutes(125), "schedule");
    const bool weekend = std::chrono::weekday(day).iso_encoding() > 5;
    const size_t change_count = weekend ? random_.NextIndex(2) : 2 + random_.NextIndex(2);
    for (size_t i = 0; i < change_count; ++i) PlanChange(day + SampleMinutes(7 * 60, 15 * 60));
  }

  // Plans a pull request that is pushed until its pipeline succeeds, and is then merged.
  void PlanChange(Instant push_time) {
    const Test& changed_test =
        PickUnscriptedTest(random_.NextBool(0.6) ? suites_.unit : suites_.api);
    const std::string branch =
        FormatArguments(kBranchNameFormats[random_.NextIndex(kBranchNameFormats.size())],
                        std::make_format_args(changed_test.area));
    const bool affected_only = random_.NextBool(0.4);
    ++pull_request_;
    for (bool done = false; !done; push_time += SampleMinutes(25, 110)) {
      Pipeline& push = AddToPullRequest(push_time, branch);
      if (affected_only) push.only_area = changed_test.area;
      if (random_.NextBool(0.04)) {
        push.incident = PipelineIncident::kCancelled;
      } else if (random_.NextBool(0.1)) {
        push.failing_test = &changed_test;
      } else {
        done = true;
      }
    }
    AddPipeline(push_time, "push");
  }

  void AddRandomRegression(double age) {
    Test& test = PickUnscriptedTest(random_.NextBool(0.5) ? suites_.unit : suites_.api);
    test.is_unscripted = false;
    const std::string message = Format("{} returned {} entries instead of {}", test.name.suite,
                                       2 + random_.NextIndex(2), 4 + random_.NextIndex(9));
    test.faults.push_back({.age_range = {age, age - random_.NextInRange(0.1, 0.6)},
                           .failure = MakeTestFailure(test, "AssertionError", message),
                           .cause = random_.NextBool(0.7) ? "product_bug" : ""});
  }

  Pipeline& AddPipeline(Instant start, const char* trigger) {
    return pipelines_.emplace_back(Pipeline{
        .start = start,
        .age = FractionalDays(now_ - start).count(),
        .source = {
            .provider = "github_actions", .attempt = 1, .trigger = trigger, .branch = "main"}});
  }

  Pipeline& AddToPullRequest(Instant start, const std::string& branch) {
    Pipeline& push = AddPipeline(start, "pull_request");
    push.source.branch = branch;
    push.source.base_branch = "main";
    push.source.pull_request = pull_request_;
    return push;
  }

  static void AssignIdentifiers(Source& source, int ci_run_number) {
    source.ci_run_id = std::to_string(ci_run_number);
    source.url = "https://ci.example.com/shop/runs/" + source.ci_run_id;
    source.commit = ComputeSha256Hex(source.ci_run_id).substr(0, 40);
    if (IsPullRequest(source)) source.head_commit = ComputeSha256Hex(source.commit).substr(0, 40);
  }

  Test& PickUnscriptedTest(std::vector<Test>& tests) {
    while (true) {
      if (Test& test = tests[random_.NextIndex(tests.size())]; test.is_unscripted) return test;
    }
  }

  Millis SampleMinutes(double low, double high) {
    return Millis(static_cast<int64_t>(random_.NextInRange(low, high) * 60'000));
  }

  Suites& suites_;
  Instant now_;
  RandomGenerator& random_;
  int64_t pull_request_ = 1200;
  std::vector<Pipeline> pipelines_;
};

}  // namespace

Instant AgeToInstant(Instant now, double age) {
  return now - std::chrono::round<Millis>(FractionalDays(age));
}

std::vector<Pipeline> PlanPipelines(Suites& suites, Instant now, RandomGenerator& random) {
  return Planner(suites, now, random).Plan();
}

}  // namespace testscope::app::demo
