#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_node.h"
#include "runners/adapter.h"
#include "runners/adapters/common/plugin_events.h"

namespace testscope::runners {

// The base of the adapters whose runner loads a plugin from reporters/plugins. The plugin reads the
// selection from a file and writes the events of plugin_events.h. RunnerTest::container is the path
// of the test file, and the first line of `variant` is the name of the runner's project.
class PluginAdapter : public RunnerAdapter {
 public:
  using RunnerAdapter::RunnerAdapter;

  Result<RunPlan> PlanFirstRun(const std::filesystem::path& scratch_directory) final;
  Result<RunPlan> PlanRun(const RunRequest& request,
                          const std::filesystem::path& scratch_directory) final;
  Result<RunPlan> PlanListing(const std::filesystem::path& scratch_directory) final;
  Result<ProcessResults> ReadResults(const FinishedProcess& process) final;
  Result<std::vector<RunnerTest>> ReadListing(const FinishedProcess& process) final;

 protected:
  // A run after the first. A listing has the default `request`.
  struct LaterRun {
    const RunRequest& request;
    std::filesystem::path plugin_directory;
    bool is_listing = false;
  };

  // Returns the user's command, extended so that it loads the plugin in `plugin_directory`.
  virtual Result<ProcessOptions> BuildFirstRunProcess(
      const std::filesystem::path& plugin_directory) const = 0;
  // Returns a plan with one process, and with any files other than the plugins.
  virtual RunPlan PlanLaterRun(const LaterRun& run) const = 0;
  virtual TestName ReadRecordedName(JsonNode recorded) const;

  // Returns the tests that have failed in any run, in the files that have had an exit listener.
  std::vector<RunnerTest> ListFailedTestsBeforeExitListeners() const;

  // Returns the seed for `request`: its own, or that of a first run that was shuffled.
  std::optional<int64_t> GetSeed(const RunRequest& request) const;

  // Returns whether `request` gives an order other than that of the declarations in some file, or
  // `across_files` for a runner that numbers the declarations of all files together.
  bool ReordersDeclarations(const RunRequest& request, bool across_files = false) const;

  // Returns the user's command with the additional variable `entry`. Fails if a script would
  // override it.
  Result<ProcessOptions> BuildFirstProcessWithVariable(const std::string& entry) const;

  // Returns the NODE_OPTIONS entry that adds `option`, such as "--require", with `value`.
  std::string MakeNodeOptionsEntry(std::string_view option, std::string_view value) const;

  // Returns the process that a person types to start the runner with `arguments`.
  ProcessOptions BuildReproductionProcess(std::span<const std::string> arguments) const;

 private:
  RunPlan AddPluginFiles(RunPlan plan, const RunRequest& request, std::string_view mode,
                         const std::filesystem::path& scratch_directory) const;
  Result<PluginRun> ReadPluginRun(const FinishedProcess& process);

  std::optional<int64_t> first_run_seed_;
  bool has_reporter_ = false;
  std::map<RunnerTest, size_t> declaration_indexes_;
  std::set<RunnerTest> failed_tests_;
  std::set<std::string> containers_with_exit_listener_;
};

}  // namespace testscope::runners
