#include <algorithm>
#include <future>
#include <thread>

#include "base/format.h"
#include "base/system.h"
#include "collector/assertions/golden.h"
#include "collector/output/coverage.h"
#include "collector/runtime/collector_log.h"
#include "collector/runtime/inspection.h"
#include "collector/runtime/session.h"

namespace testscope::collector {
namespace {

constexpr size_t kMaxLogLines = 2000;
constexpr size_t kMaxLinesPerProcessor = 40;

bool ShouldUpdateGoldenFile(const Session& session, const Assertion& assertion) {
  return session.settings.update_golden_files && assertion.kind == Assertion::Kind::kGolden;
}

std::vector<AssertionResult> CheckAssertions(const Session& session, const Test& test,
                                             const std::vector<Item>& items) {
  std::vector<AssertionResult> results;
  for (const Assertion& assertion : test.assertions) {
    results.push_back(ShouldUpdateGoldenFile(session, assertion)
                          ? AssertionResult{FormatExpectation(assertion),
                                            FormatLocation(assertion.location), true}
                          : CheckAssertion(assertion, items, test, session.config));
  }
  return results;
}

// Returns why `observation` may lack items that the pipeline would deliver, if that could make the
// assertions of `test` pass; otherwise returns an empty string. Other causes are added to `outcome`
// as warnings.
std::string GetInconclusiveReason(const Test& test, const Observation& observation,
                                  TestOutcome& outcome) {
  std::string inconclusive_reason;
  const auto record_cause = [&](const std::string& cause, bool affects_verdict) {
    if (affects_verdict && inconclusive_reason.empty()) {
      inconclusive_reason = cause;
    } else {
      outcome.warnings.push_back(cause);
    }
  };
  if (const std::string failure = FindPipelineFailure(observation.log); !failure.empty()) {
    record_cause("the pipeline failed on the data: " + failure,
                 std::ranges::any_of(test.assertions, [](const Assertion& assertion) {
                   return IsAbsenceAssertion(assertion) ||
                          assertion.kind == Assertion::Kind::kEvery;
                 }));
  }
  if (!outcome.window.warning.empty())
    record_cause(outcome.window.warning, outcome.window.inconclusive);
  if (const std::string ignored_error = FindIgnoredError(observation.log); !ignored_error.empty()) {
    record_cause("an error was ignored: " + ignored_error, false);
  }
  return inconclusive_reason;
}

Status WriteGoldenFiles(const Session& session, const Test& test, const std::vector<Item>& items,
                        TestOutcome& outcome) {
  for (const Assertion& assertion : test.assertions) {
    if (!ShouldUpdateGoldenFile(session, assertion)) continue;
    const ItemSelection selected = SelectItems(assertion, items);
    if (const auto differences = DiffGoldenFile(assertion, selected);
        differences && differences->empty()) {
      continue;
    }
    TRY(WriteFile(assertion.golden_path, SerializeGoldenFile(assertion, selected)));
    outcome.updated_golden_files.push_back(assertion.golden_path.string());
  }
  return {};
}

void EvaluateTest(const Session& session, const Test& test, const Observation& observation,
                  TestOutcome& outcome) {
  outcome.assertion_results = CheckAssertions(session, test, observation.items);
  for (size_t i = 0; i < test.assertions.size(); ++i) {
    if (outcome.assertion_results[i].passed &&
        IsSelectorUnmatched(test.assertions[i], observation.items, test)) {
      outcome.warnings.push_back(
          Format("`where` matches no sent or received item; check it for typos ({})",
                 outcome.assertion_results[i].location));
    }
  }
  if (const std::string inconclusive_reason = GetInconclusiveReason(test, observation, outcome);
      inconclusive_reason.empty()) {
    const Status write_status = WriteGoldenFiles(session, test, observation.items, outcome);
    if (!write_status)
      outcome.fault = Fault{ExitCode::kExecutionError, write_status.error().message};
  } else if (outcome.code() == ExitCode::kPassed) {
    outcome.fault = Fault{ExitCode::kExecutionError,
                          "the result is inconclusive, because " + inconclusive_reason};
  } else {
    outcome.warnings.push_back(inconclusive_reason);
  }
}

// Uses a separate Collector instance, so that the verdict comes from the unmodified pipeline graph.
void ExplainProcessors(const Session& session, Test test, TestOutcome& outcome) {
  test.assertions = {{.kind = Assertion::Kind::kDropped}};
  const ObservationWindow window = session.GetWindow(test);
  Inspection inspection = InspectTest(session, test, window);
  const Observation& observation = inspection.observation;
  outcome.explanation = std::move(inspection.processor_effects);
  for (ProcessorEffect& effect : outcome.explanation)
    TruncateLines(effect.changes, kMaxLinesPerProcessor);
  outcome.rule_effects = std::move(inspection.rule_effects);
  const std::string incomplete_reason =
      observation.fault ? observation.fault->message : window.warning;
  if (!incomplete_reason.empty())
    outcome.warnings.push_back("the explanation may be incomplete: " + incomplete_reason);
}

TestOutcome RunTest(const Session& session, const Test& test) {
  TestOutcome outcome{.name = test.name, .window = session.GetWindow(test), .start = Now()};
  const auto can_stop_early = [&](const std::vector<Item>& items) {
    return std::ranges::all_of(CheckAssertions(session, test, items), &AssertionResult::passed);
  };
  const Observation observation =
      ObserveCollector(session.environment, session.config, test, outcome.window, can_stop_early);
  for (const Item& item : observation.items) ++outcome.items_by_exporter[item.exporter];
  outcome.items_at_shutdown = observation.items_at_shutdown;
  outcome.fault = observation.fault;
  if (!observation.fault) EvaluateTest(session, test, observation, outcome);
  if (outcome.code() != ExitCode::kPassed)
    outcome.log = GetLastLines(observation.log, kMaxLogLines);
  outcome.duration = Now() - outcome.start;
  if (session.settings.inspect && outcome.code() != ExitCode::kCollectorUnavailable) {
    ExplainProcessors(session, test, outcome);
  }
  return outcome;
}

}  // namespace

size_t GetWorkerCount(const Session& session) {
  if (session.settings.jobs) return *session.settings.jobs;
  if (session.settings.full_wait || HasRetainedExtensions(session.config)) return 1;
  // Uses more workers than cores, because a test is idle for part of its duration.
  return std::clamp<size_t>(2 * std::thread::hardware_concurrency(), 2, 8);
}

FaultOr<RunOutcome> RunTests(const Session& session,
                             const std::function<void(const TestOutcome&)>& on_test_finished) {
  const std::vector<Test>& tests = session.suite.tests;
  const std::stop_token& stop_token = session.environment.stop_token;
  RunOutcome run{
      .file = session.settings.file,
      .collector = session.environment.build.name + ' ' + session.environment.build.version,
      .start = Now()};
  std::vector<std::promise<TestOutcome>> promises(tests.size());
  std::vector<std::future<TestOutcome>> futures(tests.size());
  std::ranges::transform(promises, futures.begin(), &std::promise<TestOutcome>::get_future);
  std::atomic<size_t> next_index = 0;
  std::atomic<bool> startup_failed = false;
  const auto run_worker = [&] {
    for (size_t index; (index = next_index++) < tests.size();) {
      TestOutcome outcome{tests[index].name, Fault{ExitCode::kCollectorUnavailable,
                                                   "not run: the Collector failed to start"}};
      outcome.start = Now();
      if (!startup_failed && !stop_token.stop_requested()) outcome = RunTest(session, tests[index]);
      if (outcome.code() == ExitCode::kCollectorUnavailable) startup_failed = true;
      promises[index].set_value(std::move(outcome));
    }
  };
  std::vector<std::jthread> workers(std::min(GetWorkerCount(session), tests.size()));
  for (std::jthread& worker : workers) worker = std::jthread(run_worker);
  bool is_validated = !session.settings.defer_validation;
  for (std::future<TestOutcome>& future : futures) {
    TestOutcome outcome = future.get();
    if (stop_token.stop_requested()) break;
    if (outcome.code() == ExitCode::kCollectorUnavailable && !std::exchange(is_validated, true))
      TRY(ValidateSession(session));
    on_test_finished(run.tests.emplace_back(std::move(outcome)));
  }
  workers.clear();
  run.warnings = session.environment.capture_server->GetOutOfWindowWarnings();
  if (session.settings.inspect) run.coverage = ComputeCoverage(session.config, run.tests);
  run.duration = Now() - run.start;
  return run;
}

}  // namespace testscope::collector
