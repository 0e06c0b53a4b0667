#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "collector/config/config.h"
#include "collector/config/observation_window.h"
#include "collector/config/rewrite.h"
#include "collector/output/outcome.h"
#include "collector/runtime/capture_server.h"
#include "collector/runtime/collector_build.h"
#include "collector/runtime/os_resources.h"
#include "collector/spec/suite.h"

namespace testscope::collector {

// The resources that all Collector instances of a run share.
struct TestEnvironment {
  CollectorBuild build;
  Transport transport;
  std::string exporter_type;
  std::filesystem::path working_directory;
  TemporaryDirectory temporary_directory;
  std::unique_ptr<CaptureServer> capture_server;
  std::stop_token stop_token;
};

// Returns `config` as it is rewritten for `test`, without starting a process.
FaultOr<RewrittenConfig> RewriteConfigForTest(const TestEnvironment& environment,
                                              const Config& config, const Test& test);

// Rewrites `config` and runs the Collector's `validate` command on it with the environment
// variables and raw inputs of `test`.
FaultOr<RewrittenConfig> ValidateConfig(const TestEnvironment& environment, const Config& config,
                                        const Test& test);

struct Observation {
  std::optional<Fault> fault;
  std::vector<Item> items;
  std::map<std::string, size_t> bytes_by_exporter;
  size_t items_at_shutdown = 0;
  std::string log;
};

// Returns whether the captured items allow the observation window to end early.
using EarlyStopPredicate = std::function<bool(const std::vector<Item>&)>;

// Starts a new Collector instance, sends the inputs of `test`, captures its output during `window`
// and shuts it down gracefully. The process has exited when this function returns.
Observation ObserveCollector(const TestEnvironment& environment, const Config& config,
                             const Test& test, const ObservationWindow& window,
                             const EarlyStopPredicate& can_stop_early);

}  // namespace testscope::collector
