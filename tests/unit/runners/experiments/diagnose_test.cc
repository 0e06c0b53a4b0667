#include "runners/experiments/diagnose.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "simulated_suite.h"

namespace testscope::runners {
namespace {

using Attempt = const SimulatedAttempt&;

struct CauseScenario {
  std::string name;
  FlakeCause cause{};
  FailureRule fails;
  std::optional<std::string> related_test;
};

std::vector<CauseScenario> ListCauseScenarios() {
  using enum FlakeCause;
  return {
      {"broken", kDeterministic, [](Attempt) { return true; }},
      {"earlier polluter", kOrderDependent, [](Attempt a) { return a.RanAfter(3); }, "t3"},
      {"later polluter", kOrderDependent, [](Attempt a) { return a.RanAfter(17); }, "t17"},
      {"polluter and cleaner", kOrderDependent,
       [](Attempt a) {
         const auto between = std::ranges::subrange(
             std::ranges::find(a.order, 3U), a.order.begin() + static_cast<ptrdiff_t>(a.position));
         return a.RanAfter(3) && !std::ranges::contains(between, 7U);
       },
       "t3"},
      {"intermittent polluter", kOrderDependent,
       [](Attempt a) { return a.RanAfter(3) && a.attempt_random < 0.6; }, "t3"},
      {"setter", kMissingSetup, [](Attempt a) { return !a.RanAfter(4); }, "t4"},
      {"only under load", kTiming,
       [](Attempt a) { return a.busy_thread_count > 0 && a.attempt_random < 0.7; }},
      {"more under load", kTiming,
       [](Attempt a) { return a.attempt_random < (a.busy_thread_count > 0 ? 0.85 : 0.1); }},
      {"shared port", kParallelism, [](Attempt a) { return a.RanBeside(14); }, "t14"},
      {"east of UTC", kTimeZone, [](Attempt a) { return a.GetVariable("TZ").ends_with("timati"); }},
      {"only in UTC", kTimeZone, [](Attempt a) { return a.GetVariable("TZ") != "UTC"; }},
      {"Turkish", kLocale, [](Attempt a) { return a.GetVariable("LC_ALL").starts_with("tr"); }},
      {"frequent", kNondeterministic, [](Attempt a) { return a.attempt_random < 0.4; }},
      {"rare", kNondeterministic, [](Attempt a) { return a.attempt_random < 0.05; }},
      {"per process", kNondeterministic, [](Attempt a) { return a.process_random < 0.3; }},
      {"hash", kHashOrder,
       [](Attempt a) { return ParseInteger(a.GetVariable("SEED")).value_or(0) % 7 == 0; }},
      {"hash of the baseline", kHashOrder,
       [](Attempt a) { return ParseInteger(a.GetVariable("SEED")).value_or(0) % 2 == 1; }},
  };
}

TEST(DiagnoseTest, NamesTheCauseOnEveryKindOfRunner) {
  constexpr uint32_t kSeedCount = 8;
  int64_t count = 0, right_count = 0, wrong_count = 0;
  std::string mistakes;
  for (const Capabilities& capabilities :
       {MakeOrderingCapabilities(), MakeShufflingCapabilities(), MakeMinimalCapabilities()}) {
    for (const CauseScenario& scenario : ListCauseScenarios()) {
      if (scenario.cause == FlakeCause::kHashOrder && capabilities.hash_seed_variable.empty())
        continue;
      for (uint32_t seed = 0; seed < kSeedCount; ++seed) {
        SimulatedSuite suite(capabilities, scenario.fails, ++count);
        suite.has_stable_shuffle = capabilities.can_list;
        const Diagnosis diagnosis = suite.Diagnose().value();
        EXPECT_EQ(suite.busy_thread_count, 0);
        if (diagnosis.cause == scenario.cause && diagnosis.related_test == scenario.related_test) {
          ++right_count;
          EXPECT_TRUE(diagnosis.command && diagnosis.min_failure_rate > 0) << scenario.name;
          continue;
        }
        wrong_count += diagnosis.cause != FlakeCause::kInconclusive ? 1 : 0;
        mistakes +=
            Format("{}: {} {}\n", scenario.name, GetEnumName(diagnosis.cause), diagnosis.summary);
      }
    }
  }
  EXPECT_GE(right_count * 100, count * 97) << mistakes;
  EXPECT_LT(wrong_count * 100, count * 2) << mistakes;
}

TEST(DiagnoseTest, FindsOnePolluterAmongAThousandTestsIn25Invocations) {
  for (const Capabilities& capabilities :
       {MakeOrderingCapabilities(), MakeShufflingCapabilities()}) {
    for (const size_t polluter : {0, 333, 899, 901, 999}) {
      SimulatedSuite suite(capabilities, [&](Attempt a) { return a.RanAfter(polluter); });
      suite.test_count = 1000;
      suite.test_index = 900;
      const Diagnosis diagnosis = suite.Diagnose().value();
      EXPECT_EQ(diagnosis.related_test, Format("t{}", polluter));
      // A runner that can only shuffle needs some luck to put a later test first.
      if (capabilities.can_order || polluter < suite.test_index) {
        EXPECT_LE(diagnosis.invocations, 25) << polluter;
      }
      EXPECT_LE(diagnosis.p_value.value_or(1), 0.02);
    }
  }
}

TEST(DiagnoseTest, SpendsFewInvocationsOnDifferencesThatAreChance) {
  constexpr uint32_t kSeedCount = 30;
  int64_t invocation_count = 0;
  for (uint32_t seed = 0; seed < kSeedCount; ++seed) {
    SimulatedSuite suite(
        MakeOrderingCapabilities(), [](Attempt a) { return a.attempt_random < 0.05; }, seed);
    const Diagnosis diagnosis = suite.Diagnose().value();
    EXPECT_EQ(diagnosis.cause, FlakeCause::kNondeterministic) << seed;
    EXPECT_LE(diagnosis.invocations, 110) << seed;
    invocation_count += diagnosis.invocations;
  }
  EXPECT_LE(invocation_count / kSeedCount, 35);
}

TEST(DiagnoseTest, FindsTwoTestsThatPolluteOnlyTogether) {
  SimulatedSuite suite(MakeOrderingCapabilities(),
                       [](Attempt a) { return a.RanAfter(2) && a.RanAfter(8); });
  const Diagnosis diagnosis = suite.Diagnose().value();
  EXPECT_EQ(diagnosis.command, "SEED=1 run -count=1 t2 t8 t10");
  EXPECT_EQ(diagnosis.message, "expected 1");
}

TEST(DiagnoseTest, ReportsTheRateThatPassesRuleOut) {
  SimulatedSuite suite(MakeMinimalCapabilities(), [](Attempt) { return false; });
  suite.budget = std::chrono::seconds(30);
  const Diagnosis diagnosis = suite.Diagnose().value();
  EXPECT_EQ(diagnosis.cause, FlakeCause::kNotReproduced);
  EXPECT_EQ(suite.run_count, 60);
  EXPECT_NEAR(diagnosis.ruled_out_rate.value_or(0), 0.0487, 0.0001);
  EXPECT_EQ(diagnosis.command, std::nullopt);
}

TEST(DiagnoseTest, ClaimsNoCauseIfTheBudgetEndsBeforeTheConfirmation) {
  SimulatedSuite suite(MakeOrderingCapabilities(), [](Attempt a) { return a.RanAfter(3); });
  suite.budget = std::chrono::seconds(6);
  const Diagnosis diagnosis = suite.Diagnose().value();
  EXPECT_EQ(diagnosis.cause, FlakeCause::kInconclusive);
  EXPECT_EQ(diagnosis.min_failure_rate, 0);
  EXPECT_THAT(diagnosis.command.value_or(""), testing::HasSubstr("t3 t10"));
}

TEST(DiagnoseTest, ClaimsNoCauseIfOtherProgramsMayCauseTheFailures) {
  const auto diagnose = [](double baseline_rate, double cpu_share, Millis attempt_duration) {
    SimulatedSuite suite(MakeMinimalCapabilities(), [=](Attempt a) {
      return a.busy_thread_count > 0 || a.attempt_random < baseline_rate;
    });
    suite.available_cpu_share = cpu_share;
    suite.attempt_duration = attempt_duration;
    return suite.Diagnose().value();
  };
  const Diagnosis diagnosis = diagnose(1, 0.2, Millis(80));
  EXPECT_EQ(diagnosis.cause, FlakeCause::kInconclusive);
  EXPECT_THAT(diagnosis.summary, testing::HasSubstr("kept the CPU busy"));
  EXPECT_THAT(diagnose(0.85, 0.2, Millis(80)).cause,
              testing::AnyOf(FlakeCause::kInconclusive, FlakeCause::kTiming));
  EXPECT_EQ(diagnose(1, 1, Millis(80)).cause, FlakeCause::kDeterministic);
  EXPECT_EQ(diagnose(1, 0.2, Millis(1)).cause, FlakeCause::kDeterministic);
}

TEST(DiagnoseTest, LooksPastATestThatPassesOnlyOncePerProcess) {
  SimulatedSuite suite(MakeOrderingCapabilities(),
                       [](Attempt a) { return a.repetition > 0 || a.RanAfter(3); });
  EXPECT_EQ(suite.Diagnose().value().related_test, "t3");
}

TEST(DiagnoseTest, IgnoresALocaleThatIsNotInstalled) {
  SimulatedSuite suite(MakeOrderingCapabilities(),
                       [](Attempt a) { return a.GetVariable("LC_ALL").contains('_'); });
  suite.failure_message = "locale.Error: unsupported locale setting";
  EXPECT_EQ(suite.Diagnose().value().cause, FlakeCause::kNotReproduced);
}

TEST(DiagnoseTest, KeepsMostOfTheBudgetIfTheSuiteIsTooSlow) {
  SimulatedSuite suite(MakeMinimalCapabilities(), [](Attempt) { return false; });
  suite.other_test_duration = std::chrono::hours(1);
  EXPECT_THAT(suite.Diagnose().error().message, testing::HasSubstr("increase --budget"));

  SimulatedSuite listed_suite(MakeOrderingCapabilities(),
                              [](Attempt a) { return a.GetVariable("LC_ALL") == "C"; });
  listed_suite.other_test_duration = std::chrono::hours(1);
  EXPECT_EQ(listed_suite.Diagnose().value().cause, FlakeCause::kLocale);
}

TEST(DiagnoseTest, RefusesASkippedTestAndStopsAtASignal) {
  SimulatedSuite suite(MakeOrderingCapabilities(), [](Attempt) { return false; });
  suite.skipped_indexes = {suite.test_index};
  EXPECT_EQ(suite.Diagnose().error().message, "t10: the test was skipped");
  suite.skipped_indexes.clear();
  suite.interrupting_run = 5;
  EXPECT_FALSE(suite.Diagnose());
  EXPECT_EQ(suite.run_count, 5);
}

}  // namespace
}  // namespace testscope::runners
