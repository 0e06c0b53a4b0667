#include "runners/retries/unexecuted_tests.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"

namespace testscope::runners {
namespace {

void RemoveLoggedTests(const JobLog& log, std::vector<RunnerTest>& tests) {
  std::set<std::string_view> containers;
  for (const TestOutcome& logged : log.tests()) containers.insert(logged.test.container);
  std::erase_if(tests, [&](const RunnerTest& test) {
    return test.name.empty() ? containers.contains(test.container) : log.Contains(test);
  });
}

// Returns a request for `late_tests` after the executed tests that can leak state into them.
RunRequest SelectAfterExecutedTests(const std::vector<RunnerTest>& late_tests,
                                    const std::set<size_t>& omitted_indexes,
                                    RetrySession& session) {
  const bool is_isolated = session.GetCapabilities().has_isolated_containers;
  std::set<std::string_view> containers;
  for (const RunnerTest& test : late_tests) containers.insert(test.container);
  // A test that the command's filter excluded can be reported as skipped, but by no active worker.
  std::set<std::string_view> active_workers;
  for (const TestOutcome& logged : session.log().tests()) {
    if (logged.verdict != Verdict::kSkipped) active_workers.insert(logged.worker);
  }
  std::vector<size_t> indexes;
  for (size_t index = 0; index < session.log().tests().size(); ++index) {
    const TestOutcome& logged = session.log().tests()[index];
    if (active_workers.contains(logged.worker) && !omitted_indexes.contains(index) &&
        (!is_isolated || containers.contains(logged.test.container))) {
      indexes.push_back(index);
    }
  }
  RunRequest request = session.SelectTests(indexes);
  request.tests->append_range(late_tests);
  request.loads_all_files = true;
  return request;
}

// Adds `run`, which left out `omitted_indexes`, to the log. Returns the number of new tests.
size_t LogCompletingRun(RunOutcome run, const std::set<size_t>& omitted_indexes,
                        RetrySession& session) {
  JobLog& log = session.log();
  const bool is_unexplained = HasFailureOutsideTests(run) && !run.timed_out;
  const int exit_code = run.exit_code;
  const std::vector<TestOutcome> tests = run.tests;
  const size_t first_new_index = log.tests().size();
  const size_t added_count = log.AddUnexecutedTests(std::move(run));
  session.sequences().AddRun(tests, first_new_index, omitted_indexes);
  if (is_unexplained && !log.HasErrors()) {
    log.AddError(Format(
        "the run of the remaining tests ended with exit code {}, which no failed test explains",
        exit_code));
  }
  return added_count;
}

// Runs all tests without fail-fast. Returns the tests that still did not run, if that is known.
std::optional<std::vector<RunnerTest>> RunWholeSuite(RetrySession& session) {
  session.PrintMessage("running the tests that the failure may have kept from running");
  std::optional<RunOutcome> run =
      session.Run({.may_omit_executed_tests = true}, RunPurpose::kRetry);
  if (!run) return std::nullopt;
  std::optional<std::vector<RunnerTest>> unexecuted_tests = run->unexecuted_tests;
  if (!unexecuted_tests && run->exit_code == 0 && !run->timed_out && run->read_error.empty())
    unexecuted_tests.emplace();
  LogCompletingRun(*std::move(run), {}, session);
  return unexecuted_tests;
}

}  // namespace

std::optional<bool> RunUnexecutedTests(std::optional<std::vector<RunnerTest>> unexecuted_tests,
                                       RetrySession& session) {
  const Capabilities capabilities = session.GetCapabilities();
  if (!unexecuted_tests && capabilities.can_list) {
    // Some test has run, so an empty listing is wrong.
    auto tests = session.ListTests();
    if (tests && !tests->empty()) unexecuted_tests = *std::move(tests);
  }
  if (!unexecuted_tests && !capabilities.can_run_all) return std::nullopt;
  if (!unexecuted_tests) unexecuted_tests = RunWholeSuite(session);
  if (!unexecuted_tests) return false;

  // Each further crash ends one round. The later rounds omit the tests that may have caused it.
  std::set<size_t> omitted_indexes;
  std::vector<RunnerTest>& tests = *unexecuted_tests;
  for (RemoveLoggedTests(session.log(), tests); !tests.empty();
       RemoveLoggedTests(session.log(), tests)) {
    const RunRequest request = SelectAfterExecutedTests(tests, omitted_indexes, session);
    const int64_t earlier_count = std::ssize(*request.tests) - std::ssize(tests);
    session.PrintMessage(
        Format("running {} that did not run{}", FormatCount(std::ssize(tests), "test"),
               earlier_count == 0 ? "" : ", after " + FormatCount(earlier_count, "earlier test")));
    std::optional<RunOutcome> run = session.Run(request, RunPurpose::kRetry);
    if (!run) return false;
    if (!HasFailureOutsideTests(*run) && run->unexecuted_tests && run->unexecuted_tests->empty()) {
      // A file may have no test that the command's filters select.
      std::erase_if(tests, [](const RunnerTest& test) { return test.name.empty(); });
    }
    // A container that was started can have further tests.
    for (const RunnerTest& test : run->unexecuted_tests.value_or(std::vector<RunnerTest>()))
      tests.push_back(test);
    std::set<RunnerTest> distinct_tests;
    std::erase_if(tests,
                  [&](const RunnerTest& test) { return !distinct_tests.insert(test).second; });
    const bool has_build_error = run->has_build_error;
    std::vector<RunnerTest> failed_tests;
    for (const TestOutcome& result : run->tests) {
      if (result.verdict == Verdict::kFailed) failed_tests.push_back(result.test);
    }
    bool has_progress = LogCompletingRun(*std::move(run), omitted_indexes, session) > 0;
    for (const RunnerTest& test : failed_tests)
      has_progress |= omitted_indexes.insert(session.log().GetIndex(test)).second;
    if (has_build_error || (!has_progress && !tests.empty())) return false;
  }
  return true;
}

}  // namespace testscope::runners
