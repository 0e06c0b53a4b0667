// Adapts `cargo test`. A test's container is the ID of its binary, such as "shop::checkout", and
// its name is its module path. A doc test has its item as the name and its file as the variant.

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>
#include <memory>
#include <set>

#include "base/text.h"
#include "formats/text/libtest_common.h"
#include "runners/adapter.h"
#include "runners/adapters/common/process_results.h"
#include "runners/adapters/common/test_groups.h"
#include "runners/arguments.h"

namespace testscope::runners {
namespace {

constexpr std::string_view kCargoFirstRun = "first run";
constexpr std::string_view kCargoDocTestSuffix = " doc tests";

constexpr auto kCargoValueOptions = std::to_array<std::string_view>({"-p",
                                                                     "--package",
                                                                     "--exclude",
                                                                     "--bin",
                                                                     "--example",
                                                                     "--test",
                                                                     "--bench",
                                                                     "-F",
                                                                     "--features",
                                                                     "-j",
                                                                     "--jobs",
                                                                     "--profile",
                                                                     "--target",
                                                                     "--target-dir",
                                                                     "-m",
                                                                     "--manifest-path",
                                                                     "--color",
                                                                     "--config",
                                                                     "-Z",
                                                                     "-C",
                                                                     "--message-format",
                                                                     "--lockfile-path"});

constexpr auto kLibtestValueOptions = std::to_array<std::string_view>(
    {"--skip", "--test-threads", "--color", "--logfile", "--format", "-Z", "--shuffle-seed"});

struct CargoCommandLine {
  std::vector<std::string> cargo_arguments;  // From the program on, without a filter.
  std::vector<std::string> harness_options;  // The options after "--".
  std::vector<std::string> filters;
};

// Returns nullopt unless `words` is `cargo test`.
std::optional<CargoCommandLine> ParseCargoCommandLine(const std::vector<std::string>& words) {
  CargoCommandLine line{.cargo_arguments = {words.front()}};
  bool has_subcommand = false;
  bool is_for_harness = false;
  for (size_t index = 1; index < words.size(); ++index) {
    const std::string& word = words[index];
    if (word == "--" && !is_for_harness) {
      is_for_harness = true;
    } else if (word.starts_with('-') || (index == 1 && word.starts_with('+'))) {
      auto& options = is_for_harness ? line.harness_options : line.cargo_arguments;
      options.push_back(word);
      const bool takes_value = is_for_harness ? std::ranges::contains(kLibtestValueOptions, word)
                                              : std::ranges::contains(kCargoValueOptions, word);
      if (takes_value && index + 1 < words.size()) options.push_back(words[++index]);
    } else if (has_subcommand) {
      line.filters.push_back(word);
    } else if (word == "test" || word == "t") {
      has_subcommand = true;
      line.cargo_arguments.push_back(word);
    } else {
      return std::nullopt;
    }
  }
  if (!has_subcommand) return std::nullopt;
  return line;
}

TestResult IdentifyCargoTest(const Execution& execution) {
  const TestName& name = execution.name;
  return {.test = {.container = name.suite,
                   .name = name.title,
                   .variant = name.file_path,
                   .display_name = name.title},
          .worker = name.suite};
}

// Returns the filter for `test`. rustdoc splits filters at spaces, so a doc test is selected by a
// part of its name.
std::string MakeLibtestFilter(const RunnerTest& test) {
  if (!test.container.ends_with(kCargoDocTestSuffix)) return test.name;
  const std::string& text = test.name == "crate documentation" ? test.variant : test.name;
  return text.substr(0, text.find(' '));
}

// Calls `visit_line` for each line of `output` with the ID of the binary that Cargo announced last.
void VisitCargoOutput(std::string_view output,
                      const std::function<void(const std::string&, std::string_view)>& visit_line) {
  Job unused_job;
  formats::CargoOutputReader reader(unused_job);
  std::string binary_id;
  for (const std::string_view line : SplitOutputLines(output)) {
    if (formats::IsCargoAnnouncement(line)) {
      reader.ReadLine(line);
      binary_id = reader.StartSuite();
    }
    if (!binary_id.empty()) visit_line(binary_id, line);
  }
}

// Removes the errors about binaries that crashed during a known test, which has failed instead.
// Returns the number of binaries that ended early.
size_t AttributeCargoCrashes(Job& job) {
  size_t crash_count = 0;
  std::erase_if(job.errors, [&](const Failure& error) {
    const size_t offset = error.message.find(": the test binary stopped after ");
    if (offset == std::string::npos) return false;
    ++crash_count;
    return std::ranges::any_of(job.executions, [&](const Execution& execution) {
      return execution.name.suite == error.message.substr(0, offset) && execution.failure &&
             execution.failure->message == "the test never ended";
    });
  });
  return crash_count;
}

class CargoTestAdapter final : public RunnerAdapter {
 public:
  CargoTestAdapter(const RunnerCommand& command, CargoCommandLine line)
      : RunnerAdapter(command), line_(std::move(line)) {}

  std::string_view name() const override { return "cargo test"; }

  Capabilities GetCapabilities() const override {
    return {.can_list = true,
            .can_shuffle = true,
            .has_workers = true,
            .has_isolated_containers = true,
            .reports_durations = false};
  }

  // Cargo names the binaries on standard error, and they print their results on standard output.
  Result<RunPlan> PlanFirstRun(const std::filesystem::path& /*scratch_directory*/) override {
    return RunPlan{.processes = {{.process = TRY(BuildFirstProcess(command(), command().arguments)),
                                  .capture = OutputCapture::kMerged,
                                  .context = std::string(kCargoFirstRun)}}};
  }

  Result<RunPlan> PlanRun(const RunRequest& request,
                          const std::filesystem::path& /*scratch_directory*/) override {
    RunPlan plan;
    for (ProcessOptions& process : PlanReproduction(request))
      plan.processes.push_back({.process = std::move(process), .capture = OutputCapture::kMerged});
    return plan;
  }

  Result<ProcessResults> ReadResults(const FinishedProcess& process) override {
    ProcessResults results;
    const std::string output = ToCleanText(process.stdout_text);
    Result<formats::ReportFile> report = formats::ReadReport(output);
    if (!report) {
      if (process.status.ok()) return std::unexpected(report.error());
      results.has_build_error = AddErrorForUnexplainedExit(name(), process, results);
      return results;
    }
    const size_t crash_count = AttributeCargoCrashes(report->job);
    results.reports.push_back(*std::move(report));
    LinkReportExecutions(0, IdentifyCargoTest, results);

    const bool is_first_run = process.plan.context == kCargoFirstRun;
    std::vector<std::string_view> abnormal_exits;
    bool has_started_binary = false;
    VisitCargoOutput(output, [&](const std::string& binary_id, std::string_view line) {
      has_started_binary = true;
      if (is_first_run) started_binaries_.insert(binary_id);
      // Cargo prints this line unless the exit code is that of failed tests.
      if (line.starts_with("  process didn't exit successfully: ")) abnormal_exits.push_back(line);
    });
    if (!process.status.ok()) {
      if (abnormal_exits.size() > crash_count)
        AddProcessError(std::string(Trim(abnormal_exits.back())), output, results);
      AddErrorForSanitizerReport(output, results);
      AddErrorForUnexplainedExit(name(), process, results);
      results.has_build_error = !has_started_binary;
    }
    const bool is_fail_fast =
        is_first_run && (!HasOption(line_.cargo_arguments, {"--no-fail-fast"}) ||
                         HasOption(line_.harness_options, {"--fail-fast"}));
    if (crash_count == 0 && process.status.signal == 0 && (process.status.ok() || !is_fail_fast))
      results.unexecuted_tests.emplace();
    return results;
  }

  Result<RunPlan> PlanListing(const std::filesystem::path& /*scratch_directory*/) override {
    CargoCommandLine line = MakeRequestLine({});
    line.harness_options.emplace_back("--list");
    return RunPlan{
        .processes = {{.process = BuildLineProcess(line), .capture = OutputCapture::kMerged}}};
  }

  Result<std::vector<RunnerTest>> ReadListing(const FinishedProcess& process) override {
    if (!process.status.ok())
      return InvalidInput("cargo test -- --list {}", process.status.ToString());
    ProcessResults listing{.reports = {formats::ReportFile()}};
    std::vector<Execution>& executions = listing.reports.front().job.executions;
    VisitCargoOutput(ToCleanText(process.stdout_text), [&](const std::string& binary_id,
                                                           std::string_view line) {
      if (formats::IsCargoAnnouncement(line) && !binary_id.ends_with(kCargoDocTestSuffix)) {
        custom_harnesses_.insert(binary_id);
      } else if (line.ends_with(" benchmark") || line.ends_with(" benchmarks")) {
        if (!line.ends_with(": benchmark")) custom_harnesses_.erase(binary_id);
      }
      if (line.ends_with(": test") || line.ends_with(": benchmark")) {
        executions.push_back(
            {.name = {.suite = binary_id, .title = std::string(line.substr(0, line.rfind(':')))}});
      }
    });
    // Only libtest ends its list with the totals. Other harnesses may report no single tests.
    std::erase_if(executions, [&](const Execution& execution) {
      return custom_harnesses_.contains(execution.name.suite);
    });
    formats::NormalizeRustDocTests(executions);
    LinkReportExecutions(0, IdentifyCargoTest, listing);
    std::vector<RunnerTest> tests;
    for (TestResult& result : listing.tests) tests.push_back(std::move(result.test));
    return tests;
  }

  std::vector<ProcessOptions> PlanReproduction(const RunRequest& request) const override {
    const CargoCommandLine request_line = MakeRequestLine(request);
    if (!request.tests) return {BuildLineProcess(request_line)};
    // One process runs the targets of one name in all packages.
    std::vector<RunnerTest> filters;
    for (const RunnerTest& test : *request.tests)
      filters.push_back({MakeTargetOption(test.container), MakeLibtestFilter(test)});
    std::vector<ProcessOptions> processes;
    for (const auto& group : GroupTestsByField(filters, &RunnerTest::container)) {
      CargoCommandLine line = request_line;
      SelectTarget(group.front().container, line);
      RemoveOptions({"--skip"}, line.harness_options);
      RemoveFlags({"--exact"}, line.harness_options);
      if (group.front().container != "--doc") line.harness_options.emplace_back("--exact");
      std::vector<std::string> names;
      for (const RunnerTest& filter : group) names.push_back(filter.name);
      for (auto& batch : SplitIntoBatches(RemoveRepeatedItems(std::move(names)))) {
        line.filters = std::move(batch);
        processes.push_back(BuildLineProcess(line));
      }
    }
    return processes;
  }

  // Runs the targets with `harness = false` that fail-fast prevented.
  std::vector<ProcessOptions> PlanRemainingSteps() const override {
    std::vector<ProcessOptions> steps;
    for (const std::string& binary_id : custom_harnesses_) {
      if (started_binaries_.contains(binary_id)) continue;
      CargoCommandLine line = line_;
      SelectTarget(MakeTargetOption(binary_id), line);
      steps.push_back(BuildLineProcess(line));
    }
    steps.append_range(command().remaining_steps);
    return steps;
  }

 private:
  // Returns the option that selects the target `binary_id`. The user's selection of packages stays,
  // because another one can enable other features.
  std::string MakeTargetOption(std::string_view binary_id) const {
    if (binary_id.ends_with(kCargoDocTestSuffix)) return "--doc";
    const size_t offset = binary_id.find("::");
    if (offset == std::string_view::npos) return "--lib";
    // With --verbose, Cargo does not print the kind of a target.
    if (HasOption(line_.cargo_arguments, {"-v", "-vv", "--verbose"})) return "--tests";
    // The ID is from the name of the executable, in which each hyphen is an underscore.
    const std::string target =
        absl::StrReplaceAll(std::string(binary_id.substr(offset + 2)), {{"_", "[-_]"}, {"/", "="}});
    return (target.contains('=') ? "--" : "--test=") + target;
  }

  static void SelectTarget(const std::string& target_option, CargoCommandLine& line) {
    RemoveFlags({"--lib", "--bins", "--examples", "--tests", "--benches", "--all-targets", "--doc"},
                line.cargo_arguments);
    RemoveOptions({"--bin", "--example", "--test", "--bench"}, line.cargo_arguments);
    line.cargo_arguments.push_back(target_option);
  }

  CargoCommandLine MakeRequestLine(const RunRequest& request) const {
    CargoCommandLine line = line_;
    RemoveFlags({"--no-fail-fast"}, line.cargo_arguments);
    line.cargo_arguments.emplace_back("--no-fail-fast");
    RemoveFlags({"--fail-fast"}, line.harness_options);
    RemoveOptions({"--logfile"}, line.harness_options);
    if (request.workers != WorkerMode::kAsConfigured) {
      RemoveOptions({"--test-threads"}, line.harness_options);
      line.harness_options.push_back(
          Format("--test-threads={}", request.workers == WorkerMode::kOne ? 1 : 8));
    }
    if (request.order == TestOrder::kShuffled) {
      // The seed is an unstable option. Only the tests get the variable that allows it, so the
      // build is unchanged.
      line.cargo_arguments.emplace_back(
          R"x(--config=target."cfg(all())".runner=["env","RUSTC_BOOTSTRAP=1"])x");
      RemoveOptions({"-Z", "--shuffle-seed"}, line.harness_options);
      RemoveFlags({"-Zunstable-options"}, line.harness_options);
      line.harness_options.emplace_back("-Zunstable-options");
      line.harness_options.push_back(Format("--shuffle-seed={}", request.shuffle_seed));
    }
    return line;
  }

  ProcessOptions BuildLineProcess(const CargoCommandLine& line) const {
    std::vector<std::string> arguments = line.cargo_arguments;
    arguments.emplace_back("--");
    arguments.append_range(line.harness_options);
    arguments.append_range(line.filters);
    return BuildProcess(command(), arguments);
  }

  CargoCommandLine line_;
  std::set<std::string> started_binaries_;  // In the first run.
  std::set<std::string> custom_harnesses_;  // The listed binaries that do not use libtest.
};

}  // namespace

std::unique_ptr<RunnerAdapter> RecognizeCargoTest(const RunnerCommand& command) {
  if (GetProgramName(command) != "cargo") return nullptr;
  std::optional<CargoCommandLine> line = ParseCargoCommandLine(command.arguments);
  // The quiet output does not name the tests.
  if (!line || HasOption(line->cargo_arguments, {"-h", "--help", "--no-run", "-q", "--quiet"}) ||
      HasOption(line->harness_options, {"-h", "--help", "--list", "-q", "--quiet", "--format"})) {
    return nullptr;
  }
  return std::make_unique<CargoTestAdapter>(command, *std::move(line));
}

}  // namespace testscope::runners
