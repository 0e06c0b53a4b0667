// Adapts `go test`. A test's container is the import path of its package, and its name is the full
// name that Go prints, such as "TestTotal/empty_cart".

#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "base/system.h"
#include "base/text.h"
#include "formats/json_lines.h"
#include "formats/scan.h"
#include "runners/adapter.h"
#include "runners/adapters/common/go_command_line.h"
#include "runners/adapters/common/go_output.h"
#include "runners/adapters/common/process_results.h"
#include "runners/adapters/common/test_groups.h"
#include "runners/arguments.h"

namespace testscope::runners {
namespace {

constexpr std::string_view kGoFirstRun = "first run";

// What the events of one package show besides its test results.
struct GoPackageState {
  bool has_failed = false;
  bool has_finished_tests = false;  // The binary printed its final PASS or FAIL.
  bool has_failed_test = false;
  std::string shuffle_seed;
  std::string crash_line;                     // Of a crash or race outside of any test.
  std::set<std::string> paused_tests;         // These wait in t.Parallel.
  std::set<std::string> late_passing_tests;   // The top-level tests that ended after a failure.
  std::map<std::string, size_t> end_indexes;  // The order in which the top-level tests ended.
};

struct GoRunState {
  std::map<std::string, GoPackageState> packages;
  bool has_build_error = false;
};

void ReadGoStateEvent(JsonNode event, GoRunState& state) {
  const std::string_view action = event["Action"].text();
  state.has_build_error |= action == "build-fail" || event["FailedBuild"];
  if (!event["Package"]) return;
  GoPackageState& package = state.packages[event["Package"].ToText()];
  const std::string test = event["Test"].ToText();
  std::string_view output = event["Output"].text();
  if (!test.empty() && !test.contains('/') &&
      (action == "pass" || action == "fail" || action == "skip")) {
    package.end_indexes.try_emplace(test, package.end_indexes.size());
  }
  if (test.empty()) {
    package.has_failed |= action == "fail";
    package.has_finished_tests |= output == "PASS\n" || output == "FAIL\n";
    state.has_build_error |=
        output.ends_with(" [build failed]\n") || output.ends_with(" [setup failed]\n");
    if (output.starts_with("panic: ") || output.starts_with("fatal error: ") ||
        output.starts_with("WARNING: DATA RACE")) {
      package.crash_line = Trim(output);
    }
    if (formats::ConsumePrefix(output, "-test.shuffle ")) package.shuffle_seed = Trim(output);
  } else if (action == "pause") {
    package.paused_tests.insert(test);
  } else if (action == "cont") {
    package.paused_tests.erase(test);
  } else if (action == "fail") {
    package.has_failed_test = true;
  } else if (action == "pass" && package.has_failed_test && !test.contains('/')) {
    package.late_passing_tests.insert(test);
  }
}

std::string GetGoTopLevelName(const std::string& name) { return name.substr(0, name.find('/')); }

// Sorts `tests` by package, and then by the end of their top-level test. A test that calls
// t.Parallel starts in the order of declaration, but continues only after all serial tests, which
// are therefore its predecessors.
void SortGoTestsByEnd(const GoRunState& state, std::vector<TestResult>& tests) {
  std::map<std::string, size_t> package_indexes;
  for (const TestResult& result : tests)
    package_indexes.try_emplace(result.test.container, package_indexes.size());
  std::ranges::stable_sort(tests, {}, [&](const TestResult& result) {
    size_t end_index = SIZE_MAX;
    if (const auto package = state.packages.find(result.test.container);
        package != state.packages.end()) {
      const auto& end_indexes = package->second.end_indexes;
      const auto entry = end_indexes.find(GetGoTopLevelName(result.test.name));
      if (entry != end_indexes.end()) end_index = entry->second;
    }
    return std::pair(package_indexes.at(result.test.container), end_index);
  });
}

// Returns the names of the tests that contain the subtest `name`.
std::vector<std::string> ListGoAncestors(std::string name) {
  std::vector<std::string> ancestors;
  while (name.contains('/')) ancestors.push_back(name.erase(name.rfind('/')));
  return ancestors;
}

// Returns the names of `tests` that do not run as a part of another one of them.
std::vector<std::string> ListOutermostGoTests(std::span<const RunnerTest> tests) {
  std::set<std::string> all_names;
  for (const RunnerTest& test : tests) all_names.insert(test.name);
  std::vector<std::string> names;
  for (const std::string& name : all_names) {
    if (std::ranges::none_of(ListGoAncestors(name),
                             [&](const std::string& parent) { return all_names.contains(parent); }))
      names.push_back(name);
  }
  return names;
}

// Returns the pattern that matches any of `patterns`. Go compiles each outermost alternative again
// for each test, so those for top-level tests are joined in one group.
std::string JoinGoPatterns(std::span<const std::string> patterns) {
  std::vector<std::string> top_level_patterns;
  std::vector<std::string> alternatives;
  for (const std::string& pattern : patterns)
    (pattern.contains('/') ? alternatives : top_level_patterns).push_back(pattern);
  if (!top_level_patterns.empty()) {
    const std::string text = JoinText(top_level_patterns, "|");
    alternatives.push_back(top_level_patterns.size() == 1 ? text : Format("({})", text));
  }
  return JoinText(alternatives, "|");
}

// Returns whether `line` of the output of -list names a test, fuzz test or example.
bool IsListedGoTest(std::string_view line) {
  static const RE2 kName(R"((?:Test|Fuzz|Example)(?:[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\pN_][\pL\pN_]*)?)");
  return RE2::FullMatch({line.data(), line.size()}, kName);
}

// Returns the directory of `package` if it is in the module that contains `directory`.
std::optional<std::filesystem::path> FindGoPackageDirectory(std::string_view package,
                                                            std::filesystem::path directory) {
  static const RE2 kModule(R"re((?m)^\s*module\s+"?([^\s"]+))re");
  for (; directory.has_relative_path(); directory = directory.parent_path()) {
    const Result<std::string> text = ReadFile(directory / "go.mod");
    if (!text) continue;
    std::string module_path;
    if (!RE2::PartialMatch(*text, kModule, &module_path) ||
        !formats::ConsumePrefix(package, module_path)) {
      break;
    }
    if (package.empty() || formats::ConsumePrefix(package, "/")) return directory / package;
    break;
  }
  return std::nullopt;
}

// Returns false if `package` certainly has no TestMain that can fail after its tests have passed.
bool MayHaveGoExitCheck(std::string_view package, const std::filesystem::path& working_directory) {
  static const RE2 kDirectExit(R"(\n\tos\.Exit\(\w+\.Run\(\)\))");
  const auto directory = FindGoPackageDirectory(package, working_directory);
  if (!directory) return true;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(*directory, error)) {
    if (!entry.path().native().ends_with("_test.go")) continue;
    const Result<std::string> text = ReadFile(entry.path());
    if (!text) return true;
    const size_t offset = text->find("\nfunc TestMain(");
    if (offset == std::string::npos) continue;
    if (!RE2::PartialMatch(text->substr(offset, text->find("\n}", offset) - offset), kDirectExit))
      return true;
  }
  return static_cast<bool>(error);
}

class GoTestAdapter final : public RunnerAdapter {
 public:
  GoTestAdapter(const RunnerCommand& command, GoCommandLine line)
      : RunnerAdapter(command), line_(std::move(line)) {}

  std::string_view name() const override { return "go test"; }

  Capabilities GetCapabilities() const override {
    return {.can_list = true,
            .can_repeat = true,
            .can_shuffle = true,
            .has_workers = true,
            .has_isolated_containers = true};
  }

  Result<RunPlan> PlanFirstRun(const std::filesystem::path& /*scratch_directory*/) override {
    std::vector<std::string> arguments = command().arguments;
    if (!line_.IsFlagEnabled("-json")) {
      // A script accepts only appended words, and Go ignores flags after a binary's arguments.
      const bool appends = command().script_call && line_.binary_arguments.empty();
      arguments.insert(appends ? arguments.end() : arguments.begin() + std::ssize(line_.prefix),
                       "-json");
    }
    ProcessPlan plan =
        MakeJsonPlan(TRY(BuildFirstProcess(command(), arguments)), !line_.packages.empty());
    plan.context = kGoFirstRun;
    return RunPlan{.processes = {std::move(plan)}};
  }

  Result<RunPlan> PlanRun(const RunRequest& request,
                          const std::filesystem::path& scratch_directory) override {
    RunPlan plan;
    for (Selection& selection : SplitRequest(request)) {
      selection.flags.emplace_back("-json");
      RedirectCoverage(scratch_directory, selection.flags);
      plan.processes.push_back(MakeJsonPlan(BuildSelectionProcess(selection), true));
      plan.processes.back().tests = std::move(selection.tests);
    }
    return plan;
  }

  Result<ProcessResults> ReadResults(const FinishedProcess& process) override {
    ProcessResults results;
    Result<formats::ReportFile> report = formats::ReadReport(process.stdout_text);
    if (!report && report.error().kind != ErrorKind::kNotFound)
      return std::unexpected(report.error());
    if (!report) {
      results.has_build_error = AddErrorForUnexplainedExit(name(), process, results);
      return results;
    }
    GoRunState state;
    TRY(formats::ReadJsonLines(process.stdout_text, "\"Action\"", [&](JsonNode event) {
      ReadGoStateEvent(event, state);
      return Status();
    }));
    const bool is_first_run = process.plan.context == kGoFirstRun;
    const bool is_fail_fast = (is_first_run && line_.IsFlagEnabled("-failfast")) ||
                              HasOption(line_.binary_arguments, {"-test.failfast"});
    // A paused test has not run yet, and -failfast silently omits the subtests of running tests.
    std::erase_if(report->job.executions, [&](const Execution& execution) {
      const GoPackageState& package = state.packages[execution.name.file_path];
      return execution.verdict != Verdict::kFailed &&
             (package.paused_tests.contains(execution.name.title) ||
              (is_fail_fast &&
               package.late_passing_tests.contains(GetGoTopLevelName(execution.name.title))));
    });
    results.reports.push_back(*std::move(report));
    results.has_build_error = state.has_build_error;
    LinkTests(process.plan.tests, results);
    SortGoTestsByEnd(state, results.tests);

    bool is_complete = process.status.signal == 0;
    for (const auto& [package_name, package] : state.packages) {
      if (is_first_run && !package.shuffle_seed.empty())
        shuffle_seeds_[package_name] = package.shuffle_seed;
      if (!package.has_failed) continue;
      is_complete &= package.has_finished_tests && !is_fail_fast;
      if (package.has_failed_test && !package.crash_line.empty())
        AddProcessError(Format("package {}: {}", package_name, package.crash_line), "", results);
    }
    if (is_complete) results.unexecuted_tests.emplace();
    AddErrorForSanitizerFailures(results);
    AddErrorForUnexplainedExit(name(), process, results);
    RememberFailedTests(results.reports.front());
    return results;
  }

  Result<RunPlan> PlanListing(const std::filesystem::path& scratch_directory) override {
    Selection selection{.flags = {"-list=.", "-json", "-failfast=false"},
                        .packages = line_.packages};
    RedirectCoverage(scratch_directory, selection.flags);
    return RunPlan{.processes = {{.process = BuildSelectionProcess(selection),
                                  .capture = OutputCapture::kSeparate}}};
  }

  Result<std::vector<RunnerTest>> ReadListing(const FinishedProcess& process) override {
    if (!process.status.ok()) return InvalidInput("go test -list {}", process.status.ToString());
    // -list ignores -run and -skip.
    std::vector<std::string> run_patterns;
    std::vector<std::string> skip_patterns;
    for (const auto& levels : SplitGoPattern(line_.GetFlagValue("-run")))
      run_patterns.push_back(Format("(?:{})", levels.front()));
    for (const auto& levels : SplitGoPattern(line_.GetFlagValue("-skip"))) {
      if (levels.size() == 1) skip_patterns.push_back(Format("(?:{})", levels.front()));
    }
    const RE2 run_pattern(JoinText(run_patterns, "|"), RE2::Quiet);
    const RE2 skip_pattern(JoinText(skip_patterns, "|"), RE2::Quiet);
    if (!run_pattern.ok() || !skip_pattern.ok())
      return InvalidInput("the pattern of -run or -skip is not a regular expression");
    std::vector<RunnerTest> tests;
    TRY(formats::ReadJsonLines(process.stdout_text, "\"Action\"", [&](JsonNode event) {
      const std::string line(Trim(event["Output"].text()));
      if (event["Package"] && IsListedGoTest(line) && RE2::PartialMatch(line, run_pattern) &&
          (skip_patterns.empty() || !RE2::PartialMatch(line, skip_pattern))) {
        tests.push_back(MakeTest(event["Package"].ToText(), line));
      }
      return Status();
    }));
    return tests;
  }

  std::vector<ProcessOptions> PlanReproduction(const RunRequest& request) const override {
    std::vector<ProcessOptions> processes;
    for (const Selection& selection : SplitRequest(request))
      processes.push_back(BuildSelectionProcess(selection));
    return processes;
  }

  // A TestMain often checks for leaks only if all tests passed, and its exit code is hidden by that
  // of a failed test. It therefore runs again, with the tests that were not retried.
  std::vector<ProcessOptions> PlanRemainingSteps() const override {
    std::error_code ignored_error;
    const std::filesystem::path directory = weakly_canonical(
        absolute(command().working_directory / line_.directory / ".", ignored_error),
        ignored_error);
    std::vector<ProcessOptions> steps;
    for (const auto& [package, failed_tests] : failed_tests_) {
      if (!MayHaveGoExitCheck(package, directory)) continue;
      std::vector<std::string> patterns;
      for (const std::string& test : failed_tests) patterns.push_back(Format("^{}$", test));
      patterns = SplitIntoBatches(patterns).front();
      if (const std::string skip = line_.GetFlagValue("-skip"); !skip.empty())
        patterns.push_back(skip);
      Selection selection{.flags = MakeRequestFlags({}, package), .packages = GetPackages(package)};
      selection.flags.push_back("-skip=" + JoinText(patterns, "|"));
      RedirectCoverage({}, selection.flags);
      steps.push_back(BuildSelectionProcess(selection));
    }
    steps.append_range(command().remaining_steps);
    return steps;
  }

 private:
  // The arguments of one process.
  struct Selection {
    std::vector<std::string> flags;  // They replace the user's flags of the same names.
    std::vector<std::string> packages;
    std::vector<RunnerTest> tests;
  };

  static RunnerTest MakeTest(const std::string& package, const std::string& test_name) {
    return {.container = package, .name = test_name, .display_name = test_name};
  }

  // The parent of a selected subtest ran only in part, so its pass proves nothing and has no link.
  static void LinkTests(std::span<const RunnerTest> selected_tests, ProcessResults& results) {
    std::set<std::string> partial_tests;
    for (const std::string& test : ListOutermostGoTests(selected_tests))
      partial_tests.insert_range(ListGoAncestors(test));
    const std::vector<Execution>& executions = results.reports.front().job.executions;
    for (size_t index = 0; index < executions.size(); ++index) {
      const TestName& test = executions[index].name;
      if (executions[index].verdict != Verdict::kFailed && partial_tests.contains(test.title))
        continue;
      results.tests.push_back({MakeTest(test.file_path, test.title), 0, index, test.file_path});
    }
  }

  void RememberFailedTests(const formats::ReportFile& report) {
    for (const Execution& execution : report.job.executions) {
      if (execution.verdict == Verdict::kFailed)
        failed_tests_[execution.name.file_path].insert(GetGoTopLevelName(execution.name.title));
    }
  }

  ProcessPlan MakeJsonPlan(ProcessOptions process, bool has_package_list) const {
    ProcessPlan plan{.process = std::move(process), .capture = OutputCapture::kSeparate};
    if (!line_.IsFlagEnabled("-json"))
      plan.output_filter = MakeGoOutputFilter(line_.IsFlagEnabled("-v"), has_package_list);
    return plan;
  }

  // Keeps the coverage instrumentation, so that nothing is compiled again. The profile goes to
  // `directory`, or nowhere if that is empty.
  void RedirectCoverage(const std::filesystem::path& directory,
                        std::vector<std::string>& flags) const {
    if (line_.GetFlagValue("-coverprofile").empty()) return;
    flags.push_back("-coverprofile=" +
                    (directory.empty() ? "/dev/null" : (directory / "cover.out").native()));
  }

  // Files that are named on the command line have no import path.
  std::vector<std::string> GetPackages(const std::string& package) const {
    if (package == "command-line-arguments") return line_.packages;
    return {package.starts_with("_/") ? package.substr(1) : package};
  }

  // `package` is empty if the process runs all packages.
  std::vector<std::string> MakeRequestFlags(const RunRequest& request,
                                            const std::string& package) const {
    // A test that must pass the user's -count times must also do so in a retry.
    const int64_t count = ParseInteger(line_.GetFlagValue("-count")).value_or(1);
    std::vector<std::string> flags = {
        Format("-count={}", std::max<int64_t>(count, request.repeat_count))};
    if (line_.IsFlagEnabled("-failfast")) flags.emplace_back("-failfast=false");
    if (request.order == TestOrder::kShuffled) {
      flags.push_back(Format("-shuffle={}", request.shuffle_seed));
    } else if (line_.GetFlagValue("-shuffle") == "on") {
      const auto seed = shuffle_seeds_.find(package);
      flags.push_back("-shuffle=" + (seed == shuffle_seeds_.end() ? "off" : seed->second));
    }
    if (request.workers != WorkerMode::kAsConfigured) {
      const int worker_count = request.workers == WorkerMode::kOne ? 1 : 8;
      flags.push_back(Format("-parallel={}", worker_count));
      if (package.empty()) flags.push_back(Format("-p={}", worker_count));
    }
    return flags;
  }

  // Returns the alternatives of -run that select `test` and the subtests that the user selected.
  std::string MakeRunPattern(const std::string& test) const {
    std::vector<std::string> levels;
    for (const absl::string_view level : absl::StrSplit(test, '/'))
      levels.push_back(Format("^{}$", EscapeRegex({level.data(), level.size()})));
    std::string pattern = JoinText(levels, "/");
    std::vector<std::string> narrower_patterns;
    for (const auto& user_levels : SplitGoPattern(line_.GetFlagValue("-run"))) {
      if (!RE2::PartialMatch(GetGoTopLevelName(test), RE2(user_levels.front(), RE2::Quiet)))
        continue;
      if (user_levels.size() <= levels.size()) return pattern;
      narrower_patterns.push_back(
          Format("{}/{}", pattern, JoinText(std::span(user_levels).subspan(levels.size()), "/")));
    }
    return narrower_patterns.empty() ? pattern : JoinText(narrower_patterns, "|");
  }

  std::vector<Selection> SplitRequest(const RunRequest& request) const {
    if (!request.tests)
      return {{.flags = MakeRequestFlags(request, ""), .packages = line_.packages}};
    std::vector<Selection> selections;
    for (const auto& tests : GroupTestsByField(*request.tests, &RunnerTest::container)) {
      const std::string& package = tests.front().container;
      std::vector<std::string> patterns;
      for (const std::string& test : ListOutermostGoTests(tests))
        patterns.push_back(MakeRunPattern(test));
      for (const std::vector<std::string>& batch : SplitIntoBatches(patterns)) {
        selections.push_back({MakeRequestFlags(request, package), GetPackages(package), tests});
        selections.back().flags.push_back("-run=" + JoinGoPatterns(batch));
      }
    }
    return selections;
  }

  ProcessOptions BuildSelectionProcess(const Selection& selection) const {
    std::vector<std::string> flags = line_.flags;
    RemoveFlags({"-a", "-o", "-json", "-coverprofile", "-cpuprofile", "-memprofile",
                 "-blockprofile", "-mutexprofile", "-trace"},
                flags);
    for (const std::string_view flag : selection.flags)
      RemoveFlags({flag.substr(0, flag.find('='))}, flags);
    std::vector<std::string> arguments = line_.prefix;
    arguments.append_range(flags);
    arguments.append_range(selection.flags);
    arguments.append_range(selection.packages);
    arguments.append_range(line_.binary_arguments);
    return BuildProcess(command(), arguments);
  }

  GoCommandLine line_;
  // These are keyed by package.
  std::map<std::string, std::string> shuffle_seeds_;           // Those of the first run.
  std::map<std::string, std::set<std::string>> failed_tests_;  // The top-level tests, in any run.
};

}  // namespace

std::unique_ptr<RunnerAdapter> RecognizeGoTest(const RunnerCommand& command) {
  std::optional<GoCommandLine> line = ParseGoCommandLine(command);
  if (!line) return nullptr;
  for (const std::string_view flag : {"-bench", "-c", "-fuzz", "-h", "-help", "-list", "-n"}) {
    if (!line->GetFlagValue(flag).empty()) return nullptr;
  }
  return std::make_unique<GoTestAdapter>(command, *std::move(line));
}

}  // namespace testscope::runners
