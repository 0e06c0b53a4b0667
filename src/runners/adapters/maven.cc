// Adapts Maven with Surefire. A test's container is its class, its name is the one in Surefire's
// report, such as "adds(int)[2]", and its variant is the directory of its module.

#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <set>

#include "base/system.h"
#include "base/text.h"
#include "formats/executions.h"
#include "runners/adapter.h"
#include "runners/adapters/common/jvm_tests.h"
#include "runners/adapters/common/maven_project.h"
#include "runners/adapters/common/process_results.h"
#include "runners/adapters/common/test_groups.h"
#include "runners/arguments.h"
#include "runners/execution/scratch.h"

namespace testscope::runners {
namespace {

constexpr std::string_view kMavenFirstRun = "first run";
constexpr std::string_view kMavenCompletionRun = "completion";

constexpr auto kMavenValueOptions = std::to_array<std::string_view>(
    {"-b",  "--builder",           "-f",  "--file",        "-gs",    "--global-settings",
     "-gt", "--global-toolchains", "-l",  "--log-file",    "-P",     "--activate-profiles",
     "-pl", "--projects",          "-rf", "--resume-from", "-s",     "--settings",
     "-t",  "--toolchains",        "-T",  "--threads",     "--color"});

// The phases that include the phase "test".
constexpr auto kMavenTestPhases = std::to_array<std::string_view>(
    {"test", "prepare-package", "package", "pre-integration-test", "integration-test",
     "post-integration-test", "verify", "install", "deploy"});

struct MavenCommandLine {
  std::vector<std::string> options;  // The program, then the options. A property is one word.
  std::vector<std::string> goals;    // Phases and goals, without those that clean.

  // Returns the value of the last -D option for `name`.
  std::optional<std::string> GetProperty(std::string_view name) const {
    std::optional<std::string> value;
    const std::string prefix = Format("-D{}", name);
    for (const std::string& option : options) {
      if (option == prefix) value = "true";
      if (option.starts_with(prefix + '=')) value = option.substr(prefix.size() + 1);
    }
    return value;
  }
};

MavenCommandLine ParseMavenCommandLine(const std::vector<std::string>& words) {
  MavenCommandLine line{.options = {words.front()}};
  for (size_t index = 1; index < words.size(); ++index) {
    const std::string& word = words[index];
    const bool has_next_word = index + 1 < words.size();
    if ((word == "-D" || word == "--define") && has_next_word) {
      line.options.push_back("-D" + words[++index]);
    } else if (word.starts_with("--define=")) {
      line.options.push_back("-D" + word.substr(9));
    } else if (word.starts_with('-')) {
      line.options.push_back(word);
      if (has_next_word && std::ranges::contains(kMavenValueOptions, word))
        line.options.push_back(words[++index]);
    } else if (!word.ends_with("clean")) {
      line.goals.push_back(word);
    }
  }
  return line;
}

bool RunsSurefire(std::string_view goal) {
  return goal == "surefire:test" || std::ranges::contains(kMavenTestPhases, goal);
}

// Only phases and the goals that check or report are known to stay on this machine.
bool MayPublishMavenGoal(const std::string& goal) {
  static const RE2 kLocalGoal(
      R"(.*:(?:check|report|report-aggregate|prepare-agent)|(?:surefire|failsafe|compiler):.*)");
  return goal.contains(':') ? !RE2::FullMatch(goal, kLocalGoal) : goal.ends_with("deploy");
}

// What Maven's output shows besides the reports.
struct MavenLog {
  std::vector<std::string> errors;
  std::set<std::string> error_lines;  // These include the names of the classes that crashed.
  size_t failed_module_count = 0;     // The modules in which Surefire reported failed tests.
  bool has_build_error = false;
  bool has_crashed = false;
  bool has_reactor_summary = false;
  bool has_skipped_module = false;
};

MavenLog ReadMavenLog(std::string_view output) {
  MavenLog log;
  for (std::string_view line : SplitOutputLines(output)) {
    log.has_reactor_summary |= line.contains("] Reactor Summary");
    log.has_skipped_module |= line.ends_with(" SKIPPED");
    const size_t offset = line.find("[ERROR] ");
    if (offset == std::string_view::npos) continue;
    line = Trim(line.substr(offset + 8));
    log.error_lines.emplace(line);
    const bool is_failed_goal = line.starts_with("Failed to execute goal ");
    const bool is_surefire_goal = is_failed_goal && line.contains(":maven-surefire-plugin:");
    if (line.contains("The forked VM terminated") || line.contains("There was a timeout") ||
        line.contains("There was an error in the forked process")) {
      if (!std::exchange(log.has_crashed, true)) log.errors.emplace_back(line);
    } else if (is_surefire_goal && line.contains("There are test failures")) {
      ++log.failed_module_count;
    } else if (is_failed_goal || line.contains(" and failOnFlakeCount is set")) {
      log.errors.emplace_back(line);
      log.has_build_error |=
          is_failed_goal && !is_surefire_goal && !line.contains(":maven-failsafe-plugin:");
    }
  }
  return log;
}

// Returns the values of -Dtest that together select `tests`.
std::vector<std::string> MakeSurefirePatterns(std::span<const RunnerTest> tests) {
  std::vector<std::string> patterns;
  for (const auto& class_tests : GroupTestsByField(tests, &RunnerTest::container)) {
    std::vector<std::string> methods;
    for (const RunnerTest& test : class_tests) {
      const std::string method(GetJvmMethodName(test.name));
      methods.push_back(method);
      // The name of a parameterized JUnit 4 test includes its parameters.
      if (test.name.starts_with(method + '[')) methods.push_back(method + "[*]");
    }
    const std::string& class_name = class_tests.front().container;
    if (std::ranges::contains(methods, "")) {
      patterns.push_back(class_name);
      continue;
    }
    for (const auto& batch : SplitIntoBatches(RemoveRepeatedItems(std::move(methods))))
      patterns.push_back(Format("{}#{}", class_name, JoinText(batch, "+")));
  }
  std::vector<std::string> values;
  for (const auto& batch : SplitIntoBatches(patterns)) values.push_back(JoinText(batch, ","));
  return values;
}

// Reads a report without the suffix that distinguishes the repetitions of one Maven process.
Result<formats::ReportFile> ReadSurefireReport(const std::filesystem::path& path) {
  static const RE2 kSuffix(R"(\(testscope-[\w-]+\))", RE2::Latin1);
  std::string text = TRY(ReadFile(path));
  if (path.filename().native().contains("-testscope-")) RE2::GlobalReplace(&text, kSuffix, "");
  formats::ReportFile report =
      TRY(AddErrorContext(path.native(), formats::ReadReport(std::move(text))));
  report.file_name = path;
  return report;
}

class MavenAdapter final : public RunnerAdapter {
 public:
  MavenAdapter(const RunnerCommand& command, MavenCommandLine line)
      : RunnerAdapter(command), line_(std::move(line)) {
    const std::vector<std::string> files = GetOptionValues(line_.options, {"-f", "--file"});
    std::error_code ignored_error;
    root_ =
        canonical(command.working_directory / (files.empty() ? "." : files.back()), ignored_error);
    if (is_regular_file(root_, ignored_error)) {
      root_pom_name_ = root_.filename();
      root_ = root_.parent_path();
    }
  }

  std::string_view name() const override { return "Maven"; }

  Capabilities GetCapabilities() const override {
    // A goal on the command line lacks the settings of an execution in the POM.
    return {.can_repeat = !GetProject().has_surefire_executions,
            .can_shuffle = true,
            .has_workers = true,
            .repeat_overhead = std::chrono::seconds(1)};
  }

  Result<RunPlan> PlanFirstRun(const std::filesystem::path& scratch_directory) override {
    first_scratch_directory_ = scratch_directory;
    return RunPlan{.processes = {{.process = TRY(BuildFirstProcess(command(), command().arguments)),
                                  .capture = OutputCapture::kSeparate,
                                  .context = std::string(kMavenFirstRun)}}};
  }

  Result<RunPlan> PlanRun(const RunRequest& request,
                          const std::filesystem::path& scratch_directory) override {
    RunPlan plan;
    const bool is_completion = !request.tests && request.may_omit_executed_tests;
    for (std::vector<std::string>& arguments : MakeCommandLines(request)) {
      // A failed test must stop neither the later modules nor the later repetitions.
      arguments.emplace_back("-Dmaven.test.failure.ignore=true");
      if (is_completion) ExcludeExecutedClasses(scratch_directory, arguments, plan.files);
      // Surefire skips an execution that has the same settings as an earlier one.
      if (request.repeat_count > 1)
        arguments.emplace_back("-Dsurefire.reportNameSuffix=testscope-${mojo.executionId}");
      for (uint32_t number = 2; number <= request.repeat_count; ++number)
        arguments.push_back(Format("surefire:test@{}", number));
      plan.processes.push_back({.process = BuildProcess(command(), arguments),
                                .capture = OutputCapture::kSeparate,
                                .preserved_paths = ListReportLocations(),
                                .context = std::string(is_completion ? kMavenCompletionRun : "")});
    }
    return plan;
  }

  Result<ProcessResults> ReadResults(const FinishedProcess& process) override {
    const bool is_first_run = process.plan.context == kMavenFirstRun;
    MavenProject project = ScanProject();
    const std::string output = ToCleanText(process.stdout_text + process.stderr_text);
    const MavenLog log = ReadMavenLog(output);

    ProcessResults results{.has_build_error = log.has_build_error};
    std::set<std::string> failed_modules;
    for (const std::filesystem::path& path : project.report_paths) {
      if (!WasWrittenByProcess(path, process)) continue;
      results.reports.push_back(TRY(ReadSurefireReport(path)));
      if (formats::HasFailedExecution(results.reports.back().job.executions))
        failed_modules.insert(FindModule(path, project));
    }
    const bool has_fail_fast_option =
        line_.GetProperty("surefire.skipAfterFailureCount").value_or("0") != "0";
    const bool has_stopped_early =
        !failed_modules.empty() &&
        ((is_first_run && (project.has_fail_fast_setting || has_fail_fast_option)) ||
         HasCancelledTest(project, results));
    if (has_stopped_early) {
      // Such a skip may stand for a test that never ran.
      for (formats::ReportFile& report : results.reports) {
        std::erase_if(report.job.executions,
                      [](const Execution& item) { return item.verdict == Verdict::kSkipped; });
      }
    }
    LinkTests(project, results);
    if (!has_stopped_early && !process.plan.context.empty()) RememberExecutedClasses(results, log);

    for (const std::string& error : log.errors) AddProcessError(error, output, results);
    if (log.failed_module_count > failed_modules.size())
      AddProcessError("Surefire reported failed tests that are in no XML report", output, results);
    results.has_build_error |= AddErrorForUnexplainedExit(name(), process, results);
    // The reactor summary is not printed with --quiet.
    const bool may_have_skipped_module =
        log.has_skipped_module || (project.has_submodules && !log.has_reactor_summary);
    if (!has_stopped_early && !log.has_crashed && process.status.signal == 0 &&
        (process.status.ok() || !may_have_skipped_module)) {
      results.unexecuted_tests.emplace();
    }
    if (is_first_run) {
      const auto goal = std::ranges::find_if(line_.goals, MayPublishMavenGoal);
      if (goal != line_.goals.end() && !process.status.ok() && !failed_modules.empty())
        AddProcessError(DescribeOmittedPublishingStep(Format("`{}`", *goal)), "", results);
      project_ = std::move(project);
    }
    return results;
  }

  std::vector<ProcessOptions> PlanReproduction(const RunRequest& request) const override {
    std::vector<ProcessOptions> processes;
    for (const std::vector<std::string>& arguments : MakeCommandLines(request)) {
      processes.push_back(BuildProcess(command(), arguments));
      if (request.repeat_count == 1) continue;
      std::vector<std::string>& words = processes.back().arguments;
      const std::string loop =
          Format(R"(for i in $(seq {}); do "$@" || exit; done)", request.repeat_count);
      words.insert(words.begin(), {"sh", "-c", loop, "sh"});
    }
    return processes;
  }

  // A failed test omits all later goals, including those that a POM binds to the phase "test". The
  // user's goals therefore run again, without the classes that have run.
  std::vector<ProcessOptions> PlanRemainingSteps() const override {
    // A step that always fails is safer than none, although the first run already has an error.
    if (std::ranges::any_of(line_.goals, MayPublishMavenGoal)) return {{.arguments = {"false"}}};
    std::vector<std::string> arguments = line_.options;
    arguments.append_range(line_.goals);
    std::vector<ScratchFile> files;
    if (line_.GetProperty("test") && !GetProject().has_surefire_executions) {
      // Surefire ignores exclusions in this case.
      RemoveFlags({"-Dtest"}, arguments);
      arguments.insert(arguments.end(), {"-Dtest=TestscopeSelectsNoTest", "-DfailIfNoTests=false",
                                         "-Dsurefire.failIfNoSpecifiedTests=false"});
    } else {
      ExcludeExecutedClasses(first_scratch_directory_, arguments, files);
    }
    // Maven fails if a file is missing.
    for (const ScratchFile& file : files) std::ignore = WriteScratchFile(file.path, file.content);
    std::vector<ProcessOptions> steps = {BuildProcess(command(), arguments)};
    steps.append_range(command().remaining_steps);
    return steps;
  }

 private:
  MavenProject ScanProject() const {
    const std::string repository =
        line_.GetProperty("maven.repo.local")
            .value_or(GetRunnerVariable(command(), "HOME") + "/.m2/repository");
    return ScanMavenProject(root_, root_pom_name_, command().working_directory / repository);
  }

  const MavenProject& GetProject() const {
    if (!project_) project_ = ScanProject();
    return *project_;
  }

  std::string FindModule(const std::filesystem::path& report_path,
                         const MavenProject& project) const {
    std::filesystem::path directory = report_path.lexically_relative(root_).parent_path();
    while (!directory.empty() && !std::ranges::contains(project.modules, directory.native()))
      directory = directory.parent_path();
    return directory.empty() ? "." : directory.native();
  }

  // A property cannot override a skipAfterFailureCount that is a literal in a POM, which may be a
  // parent outside of the project.
  static bool HasCancelledTest(const MavenProject& project, const ProcessResults& results) {
    const auto is_cancelled = [&](const Execution& execution) {
      return execution.verdict == Verdict::kSkipped &&
             (execution.failure ? execution.failure->message == "Execution cancelled"
                                : project.has_fail_fast_setting);
    };
    return std::ranges::any_of(results.reports, [&](const formats::ReportFile& report) {
      return std::ranges::any_of(report.job.executions, is_cancelled);
    });
  }

  // Links the reports in the order in which they were written. Those of Failsafe get no links,
  // because a retry runs only Surefire.
  void LinkTests(const MavenProject& project, ProcessResults& results) const {
    std::multimap<std::filesystem::file_time_type, size_t> indexes_by_time;
    for (size_t index = 0; index < results.reports.size(); ++index) {
      const std::filesystem::path path = results.reports[index].file_name;
      std::error_code ignored_error;
      if (path.parent_path().filename() != "failsafe-reports")
        indexes_by_time.emplace(last_write_time(path, ignored_error), index);
    }
    for (const auto& [time, index] : indexes_by_time) {
      const std::string module = FindModule(results.reports[index].file_name, project);
      const auto identify = [&](const Execution& execution) {
        RunnerTest test{GetJvmClassName(execution.name), execution.name.title, module};
        test.display_name = Format("{}#{}", test.container, test.name);
        return TestResult{.test = std::move(test), .worker = module};
      };
      LinkReportExecutions(index, identify, results);
    }
  }

  void RememberExecutedClasses(const ProcessResults& results, const MavenLog& log) {
    for (const TestResult& result : results.tests) {
      const std::string& class_name = result.test.container;
      const std::string outer_class_name = class_name.substr(0, class_name.find('$'));
      if (log.error_lines.contains(class_name) || log.error_lines.contains(outer_class_name))
        continue;
      executed_classes_[result.test.variant].insert({class_name, outer_class_name});
    }
  }

  // Gives each module its own file of exclusions, because modules can have classes of the same
  // name. Maven evaluates the expression in the path for each module.
  void ExcludeExecutedClasses(const std::filesystem::path& directory,
                              std::vector<std::string>& arguments,
                              std::vector<ScratchFile>& files) const {
    if (GetProject().has_surefire_executions || line_.GetProperty("surefire.excludesFile")) return;
    for (const std::string& module : GetProject().modules) {
      ScratchFile file{
          (directory / root_.relative_path() / module / "excludes").lexically_normal()};
      if (const auto entry = executed_classes_.find(module); entry != executed_classes_.end()) {
        for (const std::string& class_name : entry->second) {
          const std::string path = absl::StrReplaceAll(class_name, {{".", "/"}, {"$", "\\$"}});
          if (!path.contains(' ')) file.content += Format("%regex[{}.class]\n", path);
        }
      }
      files.push_back(std::move(file));
    }
    arguments.push_back(
        Format("-Dsurefire.excludesFile={}${{project.basedir}}/excludes", directory.native()));
    arguments.emplace_back("-DfailIfNoTests=false");
  }

  std::vector<std::filesystem::path> ListReportLocations() const {
    std::vector<std::filesystem::path> paths;
    for (const std::string& module : GetProject().modules)
      paths.push_back((root_ / module / "target/surefire-reports").lexically_normal());
    for (const std::filesystem::path& path : GetProject().report_paths) {
      if (!path.parent_path().native().ends_with("/target/surefire-reports")) paths.push_back(path);
    }
    return paths;
  }

  // Returns the command line that runs all of the user's tests as `request` describes, and no later
  // goal.
  std::vector<std::string> MakeTestCommandLine(const RunRequest& request) const {
    std::vector<std::string> arguments = line_.options;
    RemoveFlags({"-ff", "--fail-fast", "-fn", "--fail-never", "-fae", "--fail-at-end", "-U",
                 "--update-snapshots", "-Dmaven.test.failure.ignore"},
                arguments);
    for (const std::string& goal : line_.goals) {
      if (RunsSurefire(goal)) {
        arguments.emplace_back(goal == "surefire:test" ? "surefire:test" : "test");
        break;
      }
      if (!MayPublishMavenGoal(goal)) arguments.push_back(goal);
    }
    // The last value of a property applies.
    arguments.insert(arguments.end(),
                     {"--fail-at-end", "-Dsurefire.skipAfterFailureCount=0",
                      "-Dsurefire.rerunFailingTestsCount=0", "-Dmaven.build.cache.enabled=false",
                      "-Djacoco.haltOnFailure=false"});
    // Unlike a random order, these two do not depend on the selection, and each pair of tests has
    // its two orders in them.
    if (request.order == TestOrder::kShuffled) {
      arguments.push_back(Format("-Dsurefire.runOrder={}alphabetical",
                                 request.shuffle_seed % 2 == 1 ? "reverse" : ""));
    }
    if (request.workers == WorkerMode::kOne) arguments.emplace_back("-DforkCount=1");
    for (const std::string& property : MakeJupiterWorkerProperties(request.workers))
      arguments.push_back("-D" + property);
    return arguments;
  }

  std::vector<std::vector<std::string>> MakeCommandLines(const RunRequest& request) const {
    std::vector<std::string> arguments = MakeTestCommandLine(request);
    if (!request.tests) return {arguments};
    const bool builds_dependencies = !HasOption(arguments, {"-pl", "--projects"}) ||
                                     HasOption(arguments, {"-am", "--also-make"});
    RemoveOptions({"-pl", "--projects", "-rf", "--resume-from"}, arguments);
    RemoveFlags({"-am", "--also-make", "-amd", "--also-make-dependents", "-Dtest"}, arguments);
    std::vector<std::vector<std::string>> command_lines;
    for (const auto& tests : GroupTestsByField(*request.tests, &RunnerTest::variant)) {
      for (const std::string& pattern : MakeSurefirePatterns(tests)) {
        std::vector<std::string>& words = command_lines.emplace_back(arguments);
        words.push_back("-Dtest=" + pattern);
        if (!GetProject().has_submodules) continue;
        words.insert(words.end(), {"-Dsurefire.failIfNoSpecifiedTests=false",
                                   "-DfailIfNoTests=false", "-pl", tests.front().variant});
        if (builds_dependencies) words.emplace_back("-am");
      }
    }
    return command_lines;
  }

  MavenCommandLine line_;
  std::filesystem::path root_;
  std::string root_pom_name_ = "pom.xml";
  std::filesystem::path first_scratch_directory_;
  mutable std::optional<MavenProject> project_;  // It is scanned on first use.
  // For each module, the classes that have run all of the tests that the user selected.
  std::map<std::string, std::set<std::string>> executed_classes_;
};

}  // namespace

std::unique_ptr<RunnerAdapter> RecognizeMaven(const RunnerCommand& command) {
  const std::string program = GetProgramName(command);
  if (program != "mvn" && program != "mvnw") return nullptr;
  MavenCommandLine line = ParseMavenCommandLine(command.arguments);
  // Only the output shows which goals failed, and --log-file diverts it.
  if (std::ranges::none_of(line.goals, RunsSurefire) ||
      HasOption(line.options, {"-h", "--help", "-v", "--version", "-l", "--log-file"}) ||
      line.GetProperty("skipTests") == "true" || line.GetProperty("maven.test.skip") == "true") {
    return nullptr;
  }
  return std::make_unique<MavenAdapter>(command, std::move(line));
}

}  // namespace testscope::runners
