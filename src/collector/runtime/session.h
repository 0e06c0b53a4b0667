#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "collector/output/outcome.h"
#include "collector/runtime/collector_binary.h"
#include "collector/runtime/collector_instance.h"
#include "collector/runtime/interrupt_handler.h"

namespace testscope::collector {

struct RunSettings {
  std::filesystem::path file;
  BinaryOptions binary;
  std::string filter;
  std::optional<size_t> jobs;
  std::optional<Transport> transport;  // Defaults to HTTP if the Collector supports it.
  bool full_wait = false;
  bool update_golden_files = false;  // Writes golden files instead of comparing with them.
  bool inspect = false;  // Runs each test a second time, for its explanation and the coverage.
  // Runs the Collector's `validate` only after a test's Collector failed to start. A Collector that
  // starts has made the same checks.
  bool defer_validation = false;
};

// A test file that is ready to run: it is parsed and resolved against its config, and the Collector
// has validated the rewritten config unless `settings.defer_validation` is set.
struct Session {
  RunSettings settings;
  Suite suite;  // Contains only the tests that match the filter.
  Config config;
  TestEnvironment environment;
  RewrittenConfig rewritten;

  ObservationWindow GetWindow(const Test& test) const {
    return PlanWindow(test, config, environment.build, settings.full_wait);
  }
};

// Reads the test file of `settings` and removes the tests that do not match the filter. Fails if
// that leaves no test of a valid file.
FaultOr<Suite> LoadSuite(const RunSettings& settings, AssertionPolicy assertion_policy,
                         ErrorList& errors);

// Locates the Collector and lets it validate `config` for the resolved tests of `suite`.
FaultOr<Session> StartSession(RunSettings settings, Suite suite, Config config,
                              const InterruptHandler& interrupt_handler,
                              const ProgressCallback& report_progress);

// Loads and validates the test file of `settings`. A returned fault lists all errors of the test
// file, its inputs and the config.
FaultOr<Session> PrepareSession(RunSettings settings, const InterruptHandler& interrupt_handler,
                                const ProgressCallback& report_progress);

// Lets the Collector validate the rewritten config with each distinct `env` of the tests.
FaultOr<void> ValidateSession(const Session& session);

// Returns the number of Collectors that may run concurrently.
size_t GetWorkerCount(const Session& session);

// Runs the tests concurrently. `on_test_finished` is called for each test in file order, on the
// calling thread. After an interrupt, the result omits the unfinished tests. Fails if a deferred
// validation rejects the config.
FaultOr<RunOutcome> RunTests(const Session& session,
                             const std::function<void(const TestOutcome&)>& on_test_finished);

}  // namespace testscope::collector
