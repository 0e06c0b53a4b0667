// Adapts `cargo nextest run`. A test's container is the ID of its binary, and its name is its
// module path.

#include <re2/re2.h>

#include <algorithm>
#include <memory>

#include "base/json.h"
#include "base/json_node.h"
#include "base/system.h"
#include "base/text.h"
#include "runners/adapter.h"
#include "runners/adapters/common/process_results.h"
#include "runners/arguments.h"

namespace testscope::runners {
namespace {

constexpr int kNextestTestFailureExitCode = 100;

RunnerTest MakeNextestTest(std::string_view binary_id, std::string_view test_name) {
  return {.container = std::string(binary_id),
          .name = std::string(test_name),
          .display_name = std::string(test_name)};
}

// Returns a filterset that matches only `test`.
std::string MakeNextestFilterset(const RunnerTest& test) {
  const auto escape = [](std::string_view text) {
    std::string escaped_text;
    for (const char c : text) {
      if (c == '\\' || c == ')' || c == ',' || c == '/') escaped_text += '\\';
      escaped_text += c;
    }
    return escaped_text;
  };
  return Format("binary_id(={}) & test(={})", escape(test.container), escape(test.name));
}

class NextestAdapter final : public RunnerAdapter {
 public:
  NextestAdapter(const RunnerCommand& command, size_t subcommand_index)
      : RunnerAdapter(command), subcommand_index_(subcommand_index) {}

  std::string_view name() const override { return "nextest"; }

  Capabilities GetCapabilities() const override {
    return {.can_list = true, .has_workers = true, .has_isolated_containers = true};
  }

  Result<RunPlan> PlanFirstRun(const std::filesystem::path& scratch_directory) override {
    std::vector<std::string> arguments = command().arguments;
    RunPlan plan;
    ProcessPlan& process = AddReportingProcess(scratch_directory, arguments, plan);
    process.process = TRY(BuildFirstProcess(command(), arguments));
    process.context = "first run";
    return plan;
  }

  Result<RunPlan> PlanRun(const RunRequest& request,
                          const std::filesystem::path& scratch_directory) override {
    RunPlan plan;
    const std::vector<std::filesystem::path> user_reports = ListUserReportPaths();
    for (std::vector<std::string>& arguments : MakeCommandLines(request)) {
      ProcessPlan& process = AddReportingProcess(scratch_directory, arguments, plan);
      process.process = BuildProcess(command(), arguments);
      process.preserved_paths = user_reports;
    }
    return plan;
  }

  Result<ProcessResults> ReadResults(const FinishedProcess& process) override {
    ProcessResults results;
    std::vector<std::filesystem::path> paths = ListUserReportPaths();
    paths.insert(paths.begin(), process.plan.report_path);
    const auto path = std::ranges::find_if(
        paths, [&](const auto& candidate) { return WasWrittenByProcess(candidate, process); });
    const bool has_run_tests =
        process.status.ok() || process.status.code == kNextestTestFailureExitCode;
    if (path != paths.end()) {
      results.reports.push_back(TRY(ReadReportAtPath(*path)));
      const auto identify = [](const Execution& execution) {
        return TestResult{.test = MakeNextestTest(execution.name.suite, execution.name.title),
                          .worker = execution.name.suite};
      };
      LinkReportExecutions(0, identify, results);
      std::erase_if(results.tests, [](const TestResult& result) {
        return result.test.container.starts_with("@setup-script");
      });
      AddErrorForSanitizerFailures(results);
    } else if (has_run_tests) {
      return InvalidInput("nextest wrote no JUnit report at a known path");
    }
    if (!has_run_tests) {
      AddProcessError(Format("nextest {}", process.status.ToString()), "", results);
      results.has_build_error = true;
    }
    AddErrorForUnexplainedExit(name(), process, results);
    if (process.status.ok() || (has_run_tests && process.plan.context.empty()))
      results.unexecuted_tests.emplace();
    return results;
  }

  Result<RunPlan> PlanListing(const std::filesystem::path& /*scratch_directory*/) override {
    std::vector<std::string> arguments = RemoveControlledOptions();
    arguments[subcommand_index_] = "list";
    RemoveFlags({"--no-capture", "--nocapture", "--no-output-indent", "--hide-progress-bar",
                 "--no-input-handler"},
                arguments);
    RemoveThreadCount(arguments);
    RemoveOptions({"--no-tests", "--failure-output", "--success-output", "--status-level",
                   "--final-status-level", "--show-progress", "--max-progress-running",
                   "--message-format", "--message-format-version", "--flaky-result"},
                  arguments);
    InsertOptions(std::vector<std::string>{"--message-format=json"}, arguments);
    return RunPlan{.processes = {{.process = BuildProcess(command(), arguments),
                                  .capture = OutputCapture::kSeparate}}};
  }

  Result<std::vector<RunnerTest>> ReadListing(const FinishedProcess& process) override {
    if (!process.status.ok()) return InvalidInput("nextest list {}", process.status.ToString());
    const json::value document = TRY(ParseJson(process.stdout_text));
    const JsonNode suites = JsonNode(&document)["rust-suites"];
    if (!suites) return InvalidInput("the output of nextest list has no \"rust-suites\"");
    std::vector<RunnerTest> tests;
    for (const std::string_view binary_id : suites.keys()) {
      const JsonNode cases = suites[binary_id]["testcases"];
      for (const std::string_view test_name : cases.keys()) {
        if (cases[test_name]["filter-match"]["status"].text() != "mismatch")
          tests.push_back(MakeNextestTest(binary_id, test_name));
      }
    }
    return tests;
  }

  std::vector<ProcessOptions> PlanReproduction(const RunRequest& request) const override {
    std::vector<ProcessOptions> processes;
    for (const std::vector<std::string>& arguments : MakeCommandLines(request))
      processes.push_back(BuildProcess(command(), arguments));
    return processes;
  }

 private:
  // Adds a process to `plan`, and to its `arguments` a configuration that requests a report. The
  // project's own configuration takes precedence over it.
  static ProcessPlan& AddReportingProcess(const std::filesystem::path& directory,
                                          std::vector<std::string>& arguments, RunPlan& plan) {
    const std::filesystem::path stem = directory / std::to_string(plan.processes.size());
    ProcessPlan& process = plan.processes.emplace_back();
    process.report_path = stem.native() + ".xml";
    ScratchFile& file = plan.files.emplace_back(stem.native() + ".toml");
    file.content = "[profile.default.junit]\npath = ";
    AppendJsonString(process.report_path.native(), file.content);
    InsertOptions(std::vector<std::string>{"--tool-config-file=testscope:" + file.path.native()},
                  arguments);
    return process;
  }

  // Returns the paths at which the project's configuration may have nextest write its report.
  std::vector<std::filesystem::path> ListUserReportPaths() const {
    static const RE2 kJunitPath(
        R"re(junit(?:\][^\[]*?\n\s*|\.|\s*=\s*\{[^}]*?)path\s*=\s*["']([^"']+))re");
    static const RE2 kStoreDirectory(R"re(store(?:\][^\[]*?\n\s*|\.)dir\s*=\s*["']([^"']+))re");
    const auto get_value = [&](OptionNames names, const std::string& default_value) {
      const std::vector<std::string> values = GetOptionValues(command().arguments, names);
      return values.empty() ? default_value : values.back();
    };
    std::error_code ignored_error;
    const auto working_directory = canonical(command().working_directory / ".", ignored_error);
    // Cargo writes its lock file into the root of the workspace.
    std::filesystem::path root = (working_directory / get_value({"--manifest-path"}, "Cargo.toml"))
                                     .lexically_normal()
                                     .parent_path();
    while (root.has_relative_path() && !exists(root / "Cargo.lock", ignored_error) &&
           !exists(root / ".config/nextest.toml", ignored_error)) {
      root = root.parent_path();
    }
    const std::string config =
        ReadFile(working_directory / get_value({"--config-file"}, root / ".config/nextest.toml"))
            .value_or("");
    std::string store_directory = "target/nextest";
    RE2::PartialMatch(config, kStoreDirectory, &store_directory);
    const std::string profile =
        get_value({"-P", "--profile"}, GetRunnerVariable(command(), "NEXTEST_PROFILE"));
    const std::filesystem::path directory =
        root / store_directory / (profile.empty() ? "default" : profile);
    std::vector<std::filesystem::path> paths;
    re2::StringPiece remaining = config;
    for (std::string path; RE2::FindAndConsume(&remaining, kJunitPath, &path);)
      paths.push_back((directory / path).lexically_normal());
    return paths;
  }

  static void RemoveThreadCount(std::vector<std::string>& arguments) {
    static const RE2 kShortOption(R"(-j\d+)");
    RemoveOptions({"-j", "--jobs", "--test-threads"}, arguments);
    std::erase_if(arguments, [](const auto& word) { return RE2::FullMatch(word, kShortOption); });
  }

  std::vector<std::string> RemoveControlledOptions() const {
    std::vector<std::string> arguments = command().arguments;
    RemoveFlags({"--fail-fast", "--ff", "--no-fail-fast", "--nff"}, arguments);
    RemoveOptions({"--max-fail", "--retries"}, arguments);
    return arguments;
  }

  std::vector<std::vector<std::string>> MakeCommandLines(const RunRequest& request) const {
    std::vector<std::string> arguments = RemoveControlledOptions();
    InsertOptions(std::vector<std::string>{"--no-fail-fast", "--retries=0"}, arguments);
    if (request.workers != WorkerMode::kAsConfigured) {
      RemoveThreadCount(arguments);
      InsertOptions(std::vector<std::string>{Format("--test-threads={}",
                                                    request.workers == WorkerMode::kOne ? 1 : 8)},
                    arguments);
    }
    if (!request.tests) return {arguments};
    RemoveOptions({"-E", "--filterset", "--filter-expr", "--partition", "-R", "--rerun"},
                  arguments);
    std::vector<std::string> options;
    for (const RunnerTest& test : *request.tests)
      options.push_back("--filterset=" + MakeNextestFilterset(test));
    std::vector<std::vector<std::string>> command_lines;
    for (const std::vector<std::string>& batch : SplitIntoBatches(options))
      InsertOptions(batch, command_lines.emplace_back(arguments));
    return command_lines;
  }

  size_t subcommand_index_;  // The index of "run" in the arguments.
};

}  // namespace

std::unique_ptr<RunnerAdapter> RecognizeNextest(const RunnerCommand& command) {
  const std::string program = GetProgramName(command);
  const std::vector<std::string>& words = command.arguments;
  const size_t index = words.size() > 1 && words[1].starts_with('+') ? 3 : 2;
  if ((program != "cargo" && program != "cargo-nextest") || index >= words.size() ||
      words[index - 1] != "nextest" || (words[index] != "run" && words[index] != "r") ||
      HasOption(words, {"-h", "--help", "--no-run", "--stress-count", "--stress-duration",
                        "--debugger", "--tracer"})) {
    return nullptr;
  }
  return std::make_unique<NextestAdapter>(command, index);
}

}  // namespace testscope::runners
