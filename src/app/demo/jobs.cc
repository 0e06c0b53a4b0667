#include <array>
#include <chrono>
#include <utility>

#include "app/demo/pipelines.h"
#include "base/format.h"
#include "base/hash.h"

namespace testscope::app::demo {
namespace {

using std::chrono::seconds;

// Passing browser tests have steps only if they are at most this many days old, so that the demo
// loads quickly.
constexpr double kStepRetentionDays = 3;

struct JobPlan {
  const char* cycle;
  const char* stage;
  const char* command;
  std::vector<Test> Suites::* tests;
  seconds delay;  // Offset from the start of the pipeline.
  seconds setup_time;
  const char* browser = "";
  Shard shard;
};

constexpr const char* kPlaywright = "npx playwright test";
constexpr std::array<JobPlan, 7> kJobPlans = {{
    {"unit", "unit", "npx vitest run --coverage", &Suites::unit, seconds(0), seconds(25)},
    {"api", "contract", "pytest -m contract", &Suites::api, seconds(5), seconds(20)},
    {"api", "integration", "pytest -m integration", &Suites::api, seconds(50), seconds(45)},
    {"e2e", "browser", kPlaywright, &Suites::e2e, seconds(90), seconds(40), "chromium", {1, 2}},
    {"e2e", "browser", kPlaywright, &Suites::e2e, seconds(92), seconds(40), "chromium", {2, 2}},
    {"e2e", "browser", kPlaywright, &Suites::e2e, seconds(95), seconds(50), "firefox", {1, 2}},
    {"e2e", "browser", kPlaywright, &Suites::e2e, seconds(96), seconds(50), "firefox", {2, 2}},
}};

// Simulates one job of a pipeline.
class JobSimulator {
 public:
  JobSimulator(const Pipeline& pipeline, const JobPlan& plan, RandomGenerator& random)
      : pipeline_(pipeline), plan_(plan), random_(random), browser_(plan.browser) {}

  Job SimulateJob(const Suites& suites, uint32_t ci_attempt) {
    Job job = CreateJob(ci_attempt);
    force_flaky_failure_ = pipeline_.incident == PipelineIncident::kFlakyFailure && ci_attempt == 1;
    current_time_ = *job.start + plan_.setup_time;
    if (pipeline_.incident == PipelineIncident::kCrash && IsIntegrationStage()) {
      job.exit_code = 137;
      job.errors.push_back({.type = "Killed", .message = "the runner ran out of memory"});
    } else {
      for (const Test& test : suites.*plan_.tests) {
        if (IncludesTest(test)) RunTest(test, job);
      }
    }
    if (pipeline_.incident == PipelineIncident::kCancelled && !browser_.empty()) CancelJob(job);
    job.duration = current_time_ - *job.start + seconds(3);
    if (browser_.empty() && !IsPullRequest(pipeline_.source)) job.coverage = GenerateCoverage(job);
    return job;
  }

  // Returns true if all failures of the job were flaky, so that a developer would rerun it.
  bool should_rerun() const { return has_flaky_failure_ && !has_deterministic_failure_; }

 private:
  bool IsIntegrationStage() const { return std::string_view(plan_.stage) == "integration"; }
  bool RunsAffectedTestsOnly() const {
    return plan_.tests == &Suites::unit && !pipeline_.only_area.empty();
  }

  Job CreateJob(uint32_t ci_attempt) const {
    Job job{.details = {.cycle = plan_.cycle,
                        .environment = browser_.empty() ? "" : "browser=" + browser_,
                        .source = pipeline_.source,
                        .stage = plan_.stage,
                        .shard = plan_.shard,
                        .suite_scope = RunsAffectedTestsOnly() ? SuiteScope::kPartial
                                                               : SuiteScope::kUnspecified},
            .start = pipeline_.start + plan_.delay + std::chrono::minutes(12) * (ci_attempt - 1),
            .exit_code = 0,
            .command = plan_.command};
    job.details.source.attempt = ci_attempt;
    return job;
  }

  bool IncludesTest(const Test& test) const {
    if (test.stage != plan_.stage || !test.lifetime.Contains(pipeline_.age)) return false;
    if (RunsAffectedTestsOnly()) return test.area == pipeline_.only_area;
    return plan_.shard.total == 0 || (test.area < "orders") == (plan_.shard.index == 1);
  }

  void RunTest(const Test& test, Job& job) {
    Execution attempt{.name = test.name, .start = current_time_, .labels = test.labels};
    if (test.skipped && test.skipped->Contains(pipeline_.age)) {
      attempt.verdict = Verdict::kSkipped;
      attempt.failure = Failure{.message = "waiting for the new pricing service"};
      job.executions.push_back(std::move(attempt));
      return;
    }
    for (const uint32_t max_attempts = browser_.empty() ? 1 : 2;; ++attempt.attempt) {
      const bool is_deterministic = SimulateAttempt(test, attempt);
      if (!attempt.failure || attempt.attempt == max_attempts) {
        if (attempt.failure && !(test.quarantined_from >= pipeline_.age)) {
          job.exit_code = 1;
          (is_deterministic ? has_deterministic_failure_ : has_flaky_failure_) = true;
        }
        job.executions.push_back(std::move(attempt));
        return;
      }
      job.executions.push_back(attempt);
    }
  }

  // Sets the verdict, timing and steps of `attempt`. Returns true if the test fails
  // deterministically.
  bool SimulateAttempt(const Test& test, Execution& attempt) {
    const std::optional<Fault> fault = SelectFault(test);
    attempt.verdict = fault ? Verdict::kFailed : Verdict::kPassed;
    attempt.failure = fault ? std::optional(fault->failure) : std::nullopt;
    attempt.start = current_time_;
    attempt.duration = SampleDuration(test);
    current_time_ += attempt.duration;
    if (!browser_.empty() && (fault || attempt.attempt > 1 || pipeline_.age < kStepRetentionDays)) {
      attempt.steps = MakeBrowserSteps(test, attempt);
    }
    return fault && fault->probability == 1;
  }

  std::optional<Fault> SelectFault(const Test& test) {
    const auto make_deterministic_fault = [&](std::string_view type, std::string_view message) {
      return Fault{.failure = MakeTestFailure(test, type, message)};
    };
    if (pipeline_.incident == PipelineIncident::kOutage && plan_.tests == &Suites::api) {
      return make_deterministic_fault("OperationalError", kOutageMessage);
    }
    if (&test == pipeline_.failing_test) {
      return make_deterministic_fault(
          "AssertionError", Format("{} gave an unexpected result for this input", test.name.suite));
    }
    if (pipeline_.source.trigger == "schedule" && test.name.suite == "orders" &&
        test.name.title == "test_update" && random_.NextBool(0.3)) {
      return Fault{.failure = MakeTestFailure(test, "LockNotAvailable", kBackupMessage),
                   .probability = 0.3};
    }
    for (const Fault& fault : test.faults) {
      const bool applies = fault.age_range.Contains(pipeline_.age) &&
                           (fault.browser.empty() || fault.browser == browser_);
      if (applies && ((force_flaky_failure_ && test.name.suite == "carts") ||
                      random_.NextBool(fault.probability))) {
        return fault;
      }
    }
    return std::nullopt;
  }

  Millis SampleDuration(const Test& test) {
    double duration_ms = test.typical_duration_ms * random_.NextInRange(0.98, 1.02);
    if (browser_ == "firefox") duration_ms *= 1.2;
    if (pipeline_.age <= test.slowdown_age) duration_ms *= test.slowdown_factor;
    if (test.has_duration_spikes && random_.NextBool(0.18))
      duration_ms *= random_.NextInRange(4, 7);
    return Millis(static_cast<int64_t>(duration_ms));
  }

  void CancelJob(Job& job) {
    job.cancelled = true;
    job.exit_code.reset();
    current_time_ = *job.executions[job.executions.size() / 3].start;
    job.executions.resize(job.executions.size() / 3);
    has_deterministic_failure_ = true;
  }

  // Returns coverage of one source file for each test file of `job`. The covered fraction increases
  // over time.
  Coverage GenerateCoverage(const Job& job) {
    const double covered_fraction =
        (plan_.tests == &Suites::unit ? 0.84 : 0.73) - pipeline_.age * 0.0005;
    Coverage coverage;
    std::string_view last_path;
    for (const Execution& execution : job.executions) {
      if (std::exchange(last_path, execution.name.file_path) == execution.name.file_path) continue;
      const std::string_view extension = last_path.substr(last_path.rfind('.'));
      FileCoverage& file = coverage.emplace_back(FileCoverage{Format(
          "{}/{}{}", last_path.substr(0, last_path.rfind('/')), execution.name.suite, extension)});
      const uint32_t line_count = 60 + ComputeHash64(last_path) % 90;
      for (uint32_t line = 1; line <= line_count; ++line) {
        (line <= covered_fraction * line_count ? file.covered : file.missed).push_back(line);
      }
    }
    return coverage;
  }

  const Pipeline& pipeline_;
  const JobPlan& plan_;
  RandomGenerator& random_;
  std::string browser_;
  Instant current_time_;
  bool force_flaky_failure_ = false;
  bool has_flaky_failure_ = false;
  bool has_deterministic_failure_ = false;
};

}  // namespace

void RunPipeline(const Pipeline& pipeline, const Suites& suites, RandomGenerator& random,
                 std::vector<Job>& jobs) {
  std::vector<const JobPlan*> reruns;
  for (const JobPlan& plan : kJobPlans) {
    JobSimulator simulator(pipeline, plan, random);
    jobs.push_back(simulator.SimulateJob(suites, 1));
    if (simulator.should_rerun()) reruns.push_back(&plan);
  }
  for (const JobPlan* plan : reruns)
    jobs.push_back(JobSimulator(pipeline, *plan, random).SimulateJob(suites, 2));
}

}  // namespace testscope::app::demo
