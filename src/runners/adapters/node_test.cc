// Runs `node --test` with reporters/plugins/node_test.cjs.

#include <algorithm>

#include "base/text.h"
#include "formats/junit/junit_names.h"
#include "formats/naming.h"
#include "runners/adapters/common/plugin_adapter.h"
#include "runners/adapters/common/plugin_arguments.h"
#include "runners/adapters/common/test_groups.h"
#include "runners/arguments.h"
#include "runners/registry.h"

namespace testscope::runners {
namespace {

// In RunnerTest::name, these follow the name of a suite and that of a test with subtests.
constexpr char kNodeSuiteSeparator = '\x1f';
constexpr char kNodeSubtestSeparator = '\x1e';

constexpr const char* kNodeFlagPattern =
    "--(test|test-(only|forbid-only|force-exit|randomize|coverage-include-all)|enable-.*|"
    "expose-gc|trace-.*|experimental-(test-module-mocks|vm-modules|.*-types|default-config-file))";

class NodeTestAdapter final : public PluginAdapter {
 public:
  using PluginAdapter::PluginAdapter;

  std::string_view name() const override { return "node --test"; }
  Capabilities GetCapabilities() const override {
    return {.can_list = true, .can_shuffle = true, .has_workers = true};
  }

  std::vector<ProcessOptions> PlanReproduction(const RunRequest& request) const override {
    std::vector<std::string> arguments = BuildLaterArguments(request);
    RemoveOptions({"--test-reporter", "--test-reporter-destination"}, arguments);
    if (!request.tests) return {BuildReproductionProcess(arguments)};
    RemoveOptions({"--test-name-pattern", "--test-shard"}, arguments);
    RemovePositionalArguments(1, kNodeFlagPattern, arguments);
    if (const auto pattern = BuildTopLevelNamePattern(*request.tests))
      arguments.push_back(Format("--test-name-pattern=^{}$", *pattern));
    arguments.append_range(ListTestFiles(*request.tests));
    return {BuildReproductionProcess(arguments)};
  }

  // A failed test hides whether an exit listener fails its file, and many listeners check only
  // after a success. Such a file therefore runs again, without the tests that have failed.
  std::vector<ProcessOptions> PlanRemainingSteps() const override {
    std::vector<ProcessOptions> steps;
    for (const auto& tests :
         GroupTestsByField(ListFailedTestsBeforeExitListeners(), &RunnerTest::container)) {
      std::vector<std::string> arguments = BuildLaterArguments({});
      RemoveOptions({"--test-reporter", "--test-reporter-destination", "--test-shard"}, arguments);
      RemovePositionalArguments(1, kNodeFlagPattern, arguments);
      if (const auto pattern = BuildTopLevelNamePattern(tests))
        arguments.push_back(Format("--test-skip-pattern=^{}$", *pattern));
      arguments.append_range(ListTestFiles(tests));
      steps.push_back(BuildProcess(command(), arguments));
    }
    steps.append_range(command().remaining_steps);
    return steps;
  }

 private:
  // Returns a regular expression for `tests`, in which a subtest stands for its outermost parent.
  static std::optional<std::string> BuildTopLevelNamePattern(std::vector<RunnerTest> tests) {
    for (RunnerTest& test : tests) {
      test.name = test.name.substr(0, test.name.find(kNodeSubtestSeparator));
      std::ranges::replace(test.name, kNodeSuiteSeparator, ' ');
    }
    return BuildNameAlternation(tests);
  }

  Result<ProcessOptions> BuildFirstRunProcess(
      const std::filesystem::path& plugin_directory) const override {
    if (std::ranges::contains(
            GetAllOptionValues({"--test-isolation", "--experimental-test-isolation"}), "none"))
      return InvalidInput("the isolation of node --test is \"none\"");
    return BuildFirstProcessWithVariable(MakePreloadEntry(plugin_directory));
  }

  RunPlan PlanLaterRun(const LaterRun& run) const override {
    const std::vector<std::string> env = {MakePreloadEntry(run.plugin_directory)};
    ProcessPlan process{BuildProcess(command(), BuildLaterArguments(run.request), env)};
    for (const std::string& destination : GetAllOptionValues({"--test-reporter-destination"})) {
      if (destination != "stdout" && destination != "stderr" && !destination.starts_with("/dev/"))
        process.preserved_paths.push_back(command().working_directory / destination);
    }
    return {.processes = {std::move(process)}};
  }

  // Returns the name that `ingest` gives to the test in the report of `--test-reporter=junit`.
  TestName ReadRecordedName(JsonNode recorded) const override {
    formats::JunitScope scope;
    for (const JsonNode level : recorded["levels"].items()) {
      scope.suite = formats::TruncateName(Trim(level.text()));
      scope.suite_path = formats::JoinSuiteLevel(scope.suite_path, scope.suite);
    }
    const std::string class_name = recorded["levels"].ToText(".");
    return formats::JunitNameBuilder(scope).BuildName(class_name.empty() ? "test" : class_name,
                                                      recorded["title"].text(),
                                                      recorded["path"].text(), false);
  }

  std::string MakePreloadEntry(const std::filesystem::path& plugin_directory) const {
    return MakeNodeOptionsEntry("--require", (plugin_directory / "node_test.cjs").native());
  }

  // Returns the values of an option on the command line and in NODE_OPTIONS.
  std::vector<std::string> GetAllOptionValues(OptionNames names) const {
    std::vector<std::string> values = GetOptionValues(command().arguments, names);
    if (const auto options = SplitShellWords(GetRunnerVariable(command(), "NODE_OPTIONS")))
      values.append_range(GetOptionValues(*options, names));
    return values;
  }

  std::vector<std::string> BuildLaterArguments(const RunRequest& request) const {
    std::vector<std::string> arguments = command().arguments;
    RemoveFlags({"--experimental-test-coverage", "--test-update-snapshots"}, arguments);
    RemoveOptions({"--test-rerun-failures"}, arguments);
    // Node.js reads options only before the first file.
    if (request.workers != WorkerMode::kAsConfigured) {
      RemoveOptions({"--test-concurrency"}, arguments);
      arguments.insert(arguments.begin() + 1, Format("--test-concurrency={}",
                                                     request.workers == WorkerMode::kOne ? 1 : 4));
    }
    if (const auto seed = GetSeed(request)) {
      RemoveOptions({"--test-random-seed"}, arguments);
      arguments.insert(arguments.begin() + 1, Format("--test-random-seed={}", *seed));
    }
    return arguments;
  }
};

}  // namespace

std::unique_ptr<RunnerAdapter> RecognizeNodeTest(const RunnerCommand& command) {
  if (GetProgramName(command) != "node" ||
      HasOption(command.arguments, {"--watch", "-h", "--help"}))
    return nullptr;
  // After a script, --test is that script's argument.
  const auto flag = std::ranges::find(command.arguments, "--test");
  if (flag == command.arguments.end()) return nullptr;
  std::vector<std::string> options(command.arguments.begin(), flag);
  const size_t word_count = options.size();
  RemovePositionalArguments(1, kNodeFlagPattern, options);
  if (options.size() != word_count) return nullptr;
  return std::make_unique<NodeTestAdapter>(command);
}

}  // namespace testscope::runners
