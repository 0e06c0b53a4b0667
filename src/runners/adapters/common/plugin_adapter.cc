#include "runners/adapters/common/plugin_adapter.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <utility>

#include "base/embedded.h"
#include "base/json.h"
#include "base/system.h"
#include "formats/naming.h"

namespace testscope::runners {

std::span<const EmbeddedFile> GetRunnerPluginFiles();

namespace {

// Runners neither transform the files in a node_modules directory nor measure their coverage.
std::filesystem::path GetPluginDirectory(const std::filesystem::path& scratch_directory) {
  // Node.js resolves symbolic links in the paths of modules.
  std::error_code error;
  const std::filesystem::path directory = canonical(scratch_directory, error);
  return (error ? scratch_directory : directory) / "node_modules/testscope-plugins";
}

json::value ToPluginSelection(const RunRequest& request) {
  if (!request.tests) return nullptr;
  return ToJsonArray(*request.tests, [](const RunnerTest& test) {
    return json::array{test.container, test.name, test.variant, test.occurrence};
  });
}

}  // namespace

RunPlan PluginAdapter::AddPluginFiles(RunPlan plan, const RunRequest& request,
                                      std::string_view mode,
                                      const std::filesystem::path& scratch_directory) const {
  const std::filesystem::path directory = GetPluginDirectory(scratch_directory);
  for (const EmbeddedFile& file : GetRunnerPluginFiles())
    plan.files.push_back({directory / file.name, std::string(file.bytes)});
  std::error_code ignored_error;
  json::object fields;
  fields["mode"] = mode;
  fields["tests"] = ToPluginSelection(request);
  fields["order"] = request.order == TestOrder::kAsGiven    ? "given"
                    : request.order == TestOrder::kShuffled ? "shuffled"
                                                            : "default";
  fields["seed"] = ToJsonOrNull(GetSeed(request));
  fields["workers"] = request.workers == WorkerMode::kOne    ? "one"
                      : request.workers == WorkerMode::kMany ? "many"
                                                             : "configured";
  fields["repeatCount"] = request.repeat_count;
  fields["hasReporter"] = has_reporter_;
  fields["directory"] = canonical(command().working_directory / ".", ignored_error).native();
  plan.files.push_back({directory / "request.json", SerializeJson(fields)});
  plan.processes.front().report_path = directory / "events.jsonl";
  plan.processes.front().context = mode;
  return plan;
}

Result<RunPlan> PluginAdapter::PlanFirstRun(const std::filesystem::path& scratch_directory) {
  ProcessOptions process = TRY(BuildFirstRunProcess(GetPluginDirectory(scratch_directory)));
  return AddPluginFiles({.processes = {{std::move(process)}}}, {}, "record", scratch_directory);
}

Result<RunPlan> PluginAdapter::PlanRun(const RunRequest& request,
                                       const std::filesystem::path& scratch_directory) {
  return AddPluginFiles(PlanLaterRun({request, GetPluginDirectory(scratch_directory)}), request,
                        "run", scratch_directory);
}

Result<RunPlan> PluginAdapter::PlanListing(const std::filesystem::path& scratch_directory) {
  const RunRequest request;
  return AddPluginFiles(
      PlanLaterRun({request, GetPluginDirectory(scratch_directory), /*is_listing=*/true}), request,
      "list", scratch_directory);
}

Result<PluginRun> PluginAdapter::ReadPluginRun(const FinishedProcess& process) {
  std::error_code ignored_error;
  if (!exists(process.plan.report_path, ignored_error))
    return InvalidInput("the command {} before {} ran a test", process.status.ToString(), name());
  PluginRun run =
      TRY(ReadPluginEvents(TRY(ReadFile(process.plan.report_path)), process.status,
                           [this](JsonNode recorded) { return ReadRecordedName(recorded); }));
  if (process.plan.context == "record") first_run_seed_ = run.seed;
  has_reporter_ |= run.has_reporter;
  declaration_indexes_.merge(run.declaration_indexes);
  containers_with_exit_listener_.merge(run.containers_with_exit_listener);
  const std::vector<Execution>& executions = run.results.reports.front().job.executions;
  for (const TestResult& result : run.results.tests) {
    if (executions[result.execution_index].verdict == Verdict::kFailed)
      failed_tests_.insert(result.test);
  }
  return run;
}

std::vector<RunnerTest> PluginAdapter::ListFailedTestsBeforeExitListeners() const {
  std::vector<RunnerTest> tests;
  for (const RunnerTest& test : failed_tests_) {
    if (containers_with_exit_listener_.contains(test.container)) tests.push_back(test);
  }
  return tests;
}

Result<ProcessResults> PluginAdapter::ReadResults(const FinishedProcess& process) {
  return TRY(ReadPluginRun(process)).results;
}

Result<std::vector<RunnerTest>> PluginAdapter::ReadListing(const FinishedProcess& process) {
  PluginRun run = TRY(ReadPluginRun(process));
  if (run.has_ended && run.has_collected_all_tests && !run.results.has_build_error)
    return std::move(run.collected_tests);
  const std::vector<Failure>& errors = run.results.reports.front().job.errors;
  return InvalidInput("{} did not list all tests{}", name(),
                      errors.empty() ? "" : Format(": {}", GetFailureHeadline(errors.front())));
}

TestName PluginAdapter::ReadRecordedName(JsonNode recorded) const {
  const auto read_text = [&](std::string_view key) {
    return std::string(formats::TruncateName(recorded[key].text()));
  };
  return {read_text("path"), read_text("suite"), read_text("title"), read_text("paramsHash"),
          read_text("params")};
}

std::optional<int64_t> PluginAdapter::GetSeed(const RunRequest& request) const {
  // Jest accepts only signed 32-bit seeds.
  if (request.order == TestOrder::kShuffled) return request.shuffle_seed & 0x7fffffff;
  return request.order == TestOrder::kDefault ? first_run_seed_ : std::nullopt;
}

bool PluginAdapter::ReordersDeclarations(const RunRequest& request, bool across_files) const {
  if (request.order != TestOrder::kAsGiven || !request.tests) return false;
  std::map<std::string_view, size_t> last_indexes;
  for (const RunnerTest& test : *request.tests) {
    const auto entry = declaration_indexes_.find(test);
    if (entry == declaration_indexes_.end()) continue;
    size_t& last_index = last_indexes[across_files ? std::string_view() : test.container];
    if (std::exchange(last_index, entry->second) > entry->second) return true;
  }
  return false;
}

Result<ProcessOptions> PluginAdapter::BuildFirstProcessWithVariable(
    const std::string& entry) const {
  const std::string prefix = entry.substr(0, entry.find('=') + 1);
  const auto count_assignments = [&](const std::vector<std::string>& env) {
    return std::ranges::count_if(env, [&](const auto& item) { return item.starts_with(prefix); });
  };
  const std::span env(&entry, 1);
  const std::optional<ProcessOptions>& script_call = command().script_call;
  if (!script_call || count_assignments(command().env) == count_assignments(script_call->env))
    return BuildFirstProcess(command(), command().arguments, env);
  if (!command().script_has_other_steps) return BuildProcess(command(), command().arguments, env);
  return InvalidInput("a script with several steps assigns {} for {}",
                      prefix.substr(0, prefix.size() - 1), name());
}

std::string PluginAdapter::MakeNodeOptionsEntry(std::string_view option,
                                                std::string_view value) const {
  const std::string options = GetRunnerVariable(command(), "NODE_OPTIONS");
  return Format("NODE_OPTIONS={}{}{}=\"{}\"", options, options.empty() ? "" : " ", option,
                absl::StrReplaceAll(std::string(value), {{"\\", "\\\\"}, {"\"", "\\\""}}));
}

ProcessOptions PluginAdapter::BuildReproductionProcess(
    std::span<const std::string> arguments) const {
  RunnerCommand typed_command = command();
  if (typed_command.script_call) {
    // A script's PATH has absolute paths, which are wrong in another checkout.
    std::erase_if(typed_command.env, [](const std::string& entry) {
      return entry.starts_with("PATH=") || entry.starts_with("npm_");
    });
    const std::string& program = arguments.front();
    if (typed_command.launcher.empty() && !program.contains('/') && program != "node" &&
        program != "rspec") {
      typed_command.launcher = {"npx"};
    }
  }
  return BuildProcess(typed_command, arguments);
}

}  // namespace testscope::runners
