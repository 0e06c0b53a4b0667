#include <algorithm>
#include <set>

#include "base/format.h"
#include "base/text.h"
#include "collector/assertions/golden.h"
#include "collector/runtime/session.h"
#include "collector/spec/input_resolution.h"

namespace testscope::collector {
namespace {

struct TestPlan {
  Suite suite;
  Config config;
};

void CheckGoldenFiles(const Test& test, ErrorList& errors) {
  for (const Assertion& assertion : test.assertions) {
    if (assertion.kind != Assertion::Kind::kGolden) continue;
    if (std::error_code ignored; !exists(assertion.golden_path, ignored)) {
      errors.Add(
          assertion.location, assertion.path + ".golden",
          Format("there is no file {}; `test --update` writes it", assertion.golden_path.string()));
    } else if (const auto diff_result = DiffGoldenFile(assertion, {}); !diff_result) {
      errors.Add(assertion.location, assertion.path + ".golden", diff_result.error().message);
    }
  }
}

FaultOr<TestPlan> MakeTestPlan(const RunSettings& settings) {
  ErrorList test_errors;
  Suite suite = TRY(LoadSuite(settings, AssertionPolicy::kRequired, test_errors));
  const bool is_suite_valid = test_errors.empty();

  ErrorList config_errors;
  auto config =
      suite.config_sources.empty() ? std::nullopt : LoadConfig(suite.config_sources, config_errors);
  for (Test& test : suite.tests) {
    LoadInputs(test, test_errors);
    if (config) ResolveTest(test, *config, test_errors);
    if (!settings.update_golden_files) CheckGoldenFiles(test, test_errors);
  }
  if (test_errors.empty() && config_errors.empty())
    return TestPlan{std::move(suite), *std::move(config)};

  std::vector<std::string> messages;
  if (!test_errors.empty()) {
    messages.push_back(
        test_errors.FormatErrors("invalid test specification " + settings.file.string()));
  }
  if (!config_errors.empty())
    messages.push_back(config_errors.FormatErrors("invalid Collector configuration"));
  const bool is_config_error = is_suite_valid && !config_errors.empty();
  return std::unexpected(Fault{is_config_error ? ExitCode::kInvalidConfig : ExitCode::kInvalidTests,
                               JoinText(messages, "\n")});
}

FaultOr<TestEnvironment> MakeTestEnvironment(const RunSettings& settings, const Suite& suite,
                                             const InterruptHandler& interrupt_handler,
                                             const ProgressCallback& report_progress) {
  using enum ExitCode;
  const auto path = TRY(MapErrorToFault(
      kCollectorUnavailable, LocateCollector(settings.binary, interrupt_handler, report_progress)));
  CollectorBuild build =
      TRY(MapErrorToFault(kCollectorUnavailable, ProbeBuild(path, interrupt_handler.token())));
  const bool only_grpc = !GetCaptureExporterType(build, Transport::kHttp) &&
                         GetCaptureExporterType(build, Transport::kGrpc);
  const Transport transport =
      settings.transport.value_or(only_grpc ? Transport::kGrpc : Transport::kHttp);
  std::string exporter_type =
      TRY(MapErrorToFault(kCollectorUnavailable, GetCaptureExporterType(build, transport)));
  if (settings.inspect && !build.HasComponent("connectors/forward")) {
    return std::unexpected(Fault{
        kCollectorUnavailable,
        "diff, --explain and --show-coverage need a Collector that has the `forward` connector"});
  }
  TemporaryDirectory temporary_directory =
      TRY(MapErrorToFault(kExecutionError, TemporaryDirectory::Create()));
  auto capture_server = TRY(MapErrorToFault(kExecutionError, CaptureServer::Start(transport)));
  return TestEnvironment{std::move(build),
                         transport,
                         std::move(exporter_type),
                         suite.config_sources[0].path.parent_path(),
                         std::move(temporary_directory),
                         std::move(capture_server),
                         interrupt_handler.token()};
}

// Returns a test with the variables `env` and with one raw input for each receiver that such tests
// of `suite` send raw inputs to.
Test MergeRawInputs(const Suite& suite, const Properties& env) {
  Test merged{.env = env};
  for (const Test& test : suite.tests) {
    for (const Input& input : test.inputs) {
      if (test.env != env || !input.is_raw_log ||
          std::ranges::count(merged.inputs, input.receiver, &Input::receiver) > 0) {
        continue;
      }
      merged.inputs.push_back(input);
    }
  }
  return merged;
}

// Calls `check` once for each distinct `env` of the tests, and returns the last rewritten config.
FaultOr<RewrittenConfig> CheckEachEnv(const Session& session, decltype(&ValidateConfig) check) {
  RewrittenConfig rewritten;
  std::set<Properties> checked_envs;
  for (const Test& test : session.suite.tests) {
    if (!checked_envs.insert(test.env).second) continue;
    auto result =
        check(session.environment, session.config, MergeRawInputs(session.suite, test.env));
    if (!result && !test.env.empty()) {
      result.error().message.insert(0,
                                    Format("with the variables of {}, ", QuoteString(test.name)));
    }
    rewritten = TRY(std::move(result));
  }
  return rewritten;
}

}  // namespace

FaultOr<Suite> LoadSuite(const RunSettings& settings, AssertionPolicy assertion_policy,
                         ErrorList& errors) {
  const auto document = ReadYamlFile(settings.file, errors);
  Suite suite = document
                    ? ReadSuite(*document, settings.file.parent_path(), errors, assertion_policy)
                    : Suite();
  std::erase_if(suite.tests, [&](const Test& test) {
    return !ToLower(test.name).contains(ToLower(settings.filter));
  });
  if (suite.tests.empty() && errors.empty()) {
    return std::unexpected(Fault{ExitCode::kInvalidTests, Format("no test's name contains {}",
                                                                 QuoteString(settings.filter))});
  }
  return suite;
}

FaultOr<Session> PrepareSession(RunSettings settings, const InterruptHandler& interrupt_handler,
                                const ProgressCallback& report_progress) {
  auto [suite, config] = TRY(MakeTestPlan(settings));
  return StartSession(std::move(settings), std::move(suite), std::move(config), interrupt_handler,
                      report_progress);
}

FaultOr<Session> StartSession(RunSettings settings, Suite suite, Config config,
                              const InterruptHandler& interrupt_handler,
                              const ProgressCallback& report_progress) {
  TestEnvironment environment =
      TRY(MakeTestEnvironment(settings, suite, interrupt_handler, report_progress));
  Session session{std::move(settings), std::move(suite), std::move(config), std::move(environment)};
  const auto check = session.settings.defer_validation ? RewriteConfigForTest : ValidateConfig;
  session.rewritten = TRY(CheckEachEnv(session, check));
  return session;
}

FaultOr<void> ValidateSession(const Session& session) {
  TRY(CheckEachEnv(session, ValidateConfig));
  return {};
}

}  // namespace testscope::collector
