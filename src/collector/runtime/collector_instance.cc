#include "collector/runtime/collector_instance.h"

#include <algorithm>
#include <csignal>

#include "base/format.h"
#include "base/process/process.h"
#include "base/text.h"
#include "collector/runtime/collector_log.h"
#include "collector/runtime/kubernetes_api.h"
#include "collector/runtime/log_feeder.h"
#include "collector/runtime/os_resources.h"
#include "net/http/client.h"

namespace testscope::collector {
namespace {

std::vector<std::string> ToEnvironmentEntries(const Properties& variables) {
  std::vector<std::string> entries;
  for (const auto& [name, value] : variables) entries.push_back(name + '=' + value);
  return entries;
}

using SteadyClock = std::chrono::steady_clock;

constexpr std::chrono::seconds kStartupTimeout{30};
constexpr std::chrono::seconds kSendTimeout{30};
constexpr std::chrono::seconds kShutdownTimeout{10};
constexpr Millis kReadinessPollInterval{4};
constexpr Millis kQuietPeriod{500};
constexpr size_t kMaxFaultLogLines = 20;

std::unexpected<Fault> MakeExecutionFault(std::string message) {
  return std::unexpected(Fault{ExitCode::kExecutionError, std::move(message)});
}

std::string FormatLoopbackUrl(const ReservedPort& port) {
  return Format("http://127.0.0.1:{}", port.number());
}

// A rewritten config file on disk, with the ports and capture routes that it references.
struct InstanceConfig {
  CaptureServer::RunId run_id;
  std::map<std::string, ReservedPort> receiver_ports;
  std::optional<ReservedPort> health_port;
  RewrittenConfig rewritten;
  std::string config_flag;
  std::map<std::string, LogFeeder> log_feeders;
  std::unique_ptr<net::Listener> kubernetes_api;
  Properties env;
};

Status CreateLogFeeders(const TestEnvironment& environment, const Test& test,
                        InstanceConfig& instance_config, CaptureEndpoints& endpoints) {
  for (const Input& input : test.inputs) {
    if (!input.is_raw_log || instance_config.log_feeders.contains(input.receiver)) continue;
    LogFeeder feeder =
        TRY(LogFeeder::Create(environment.temporary_directory.path(), test, input.receiver));
    endpoints.log_redirections[input.receiver] = feeder.redirection();
    instance_config.log_feeders.emplace(input.receiver, std::move(feeder));
  }
  return {};
}

// The variables come last, so they override those of the test and of this process.
Status MockKubernetesApi(const TestEnvironment& environment, const Test& test,
                         InstanceConfig& instance_config) {
  instance_config.kubernetes_api = TRY(StartKubernetesApi(test.kubernetes_objects));
  const std::filesystem::path kubeconfig = TRY(environment.temporary_directory.Write(
      Format("kubeconfig-{}.yaml", instance_config.run_id),
      MakeKubeconfig(instance_config.kubernetes_api->address().port)));
  instance_config.env.push_back({"KUBECONFIG", kubeconfig});
  for (const char* name :
       {"KUBERNETES_MASTER", "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"}) {
    instance_config.env.push_back({name, ""});
  }
  return {};
}

FaultOr<InstanceConfig> WriteInstanceConfig(const TestEnvironment& environment,
                                            const Config& config, const Test& test) {
  InstanceConfig instance_config{.run_id = environment.capture_server->AllocateRunId(),
                                 .env = test.env};
  CaptureEndpoints endpoints{.transport = environment.transport,
                             .exporter_type = environment.exporter_type,
                             .capture_port = environment.capture_server->port(),
                             .register_route = [&](const std::string& id) {
                               return environment.capture_server->RegisterRoute(
                                   instance_config.run_id, id);
                             }};
  for (const std::string& id : config.GetReceivers()) {
    ReservedPort port = TRY(MapErrorToFault(ExitCode::kExecutionError, ReservedPort::Create()));
    endpoints.receiver_ports[id] = port.number();
    instance_config.receiver_ports.emplace(id, std::move(port));
  }
  if (environment.build.HasComponent("extensions/health_check")) {
    endpoints.health_port =
        instance_config.health_port
            .emplace(TRY(MapErrorToFault(ExitCode::kExecutionError, ReservedPort::Create())))
            .number();
  }
  TRY(MapErrorToFault(ExitCode::kExecutionError,
                      CreateLogFeeders(environment, test, instance_config, endpoints)));
  if (UsesKubernetesApi(config)) {
    TRY(MapErrorToFault(ExitCode::kExecutionError,
                        MockKubernetesApi(environment, test, instance_config)));
  }
  instance_config.rewritten =
      TRY(MapErrorToFault(ExitCode::kInvalidConfig, RewriteConfig(config, endpoints)));
  const auto file =
      environment.temporary_directory.Write(Format("config-{}.yaml", instance_config.run_id),
                                            SerializeYaml(instance_config.rewritten.document));
  instance_config.config_flag =
      "--config=file:" + TRY(MapErrorToFault(ExitCode::kExecutionError, file)).string();
  return instance_config;
}

// Returns the error message of a failed `response` or of a partial success with rejected items;
// otherwise returns an empty string.
std::string GetRejectionMessage(const net::Response& response) {
  const json::value response_body = ParseJson(response.body).value_or(json::value());
  const auto get_text = [&](std::string_view pointer) -> std::string {
    json::error_code ignored;
    const json::value* value = response_body.find_pointer(pointer, ignored);
    return !value               ? ""
           : value->is_string() ? std::string(value->get_string())
                                : SerializeJson(*value);
  };
  if (!response.ok()) {
    const std::string message = get_text("/message");
    return Format("HTTP {}: {}", response.status,
                  Truncate(message.empty() ? response.body : message, 1000));
  }
  for (const char* key : {"rejectedSpans", "rejectedLogRecords", "rejectedDataPoints"}) {
    const std::string count = get_text(Format("/partialSuccess/{}", key));
    if (ParseInteger(count) > 0) {
      return Format("{} is {}: {}", key, count, get_text("/partialSuccess/errorMessage"));
    }
  }
  return "";
}

// One Collector process, from startup to shutdown.
class CollectorInstance {
 public:
  CollectorInstance(const TestEnvironment& environment, const Config& config,
                    InstanceConfig instance_config, std::unique_ptr<Process> process)
      : environment_(environment),
        config_(config),
        instance_config_(std::move(instance_config)),
        process_(std::move(process)) {}

  // Runs `test`, and waits an additional `shutdown_delay` before sending SIGTERM.
  Observation Run(const Test& test, const ObservationWindow& window,
                  const EarlyStopPredicate& can_stop_early, Millis shutdown_delay) {
    const FaultOr<void> status = [&]() -> FaultOr<void> {
      TRY(WaitUntilReady());
      environment_.capture_server->StartRecording(instance_config_.run_id);
      for (const Input& input : test.inputs) {
        TRY(ExpectRunningFor(input.delay));
        TRY(input.is_raw_log ? AppendRawLog(input, test) : SendInput(input));
      }
      TRY(WaitForLogReaders(test));
      TRY(WaitForWindow(window, can_stop_early));
      TRY(ExpectRunningFor(shutdown_delay));
      return ShutDown();
    }();
    CapturedData captured = environment_.capture_server->StopRecording(instance_config_.run_id);
    Observation observation{.items = std::move(captured.items),
                            .bytes_by_exporter = std::move(captured.bytes_by_exporter),
                            .log = process_->ReadStderr()};
    observation.items_at_shutdown =
        observation.items.size() - item_count_before_shutdown_.value_or(observation.items.size());
    if (!status) observation.fault = status.error();
    if (!captured.rejection_reason.empty())
      observation.fault = MakeExecutionFault(captured.rejection_reason).error();
    return observation;
  }

  // Returns whether SIGTERM killed the process. A Collector reports readiness just before it
  // installs its SIGTERM handler, and flushes nothing if the signal arrives in between. Also
  // returns true if `log` shows that the shutdown cancelled an export of a `file_log` receiver.
  bool WasSignalledTooEarly(std::string_view log) const {
    return item_count_before_shutdown_ &&
           (process_->Wait(Millis(0)).value_or(ExitStatus()).signal == SIGTERM ||
            HasCancelledLogExport(log));
  }

 private:
  std::string AppendLogTail(const std::string& message) const {
    const std::string log_tail = GetLastLines(process_->ReadStderr(), kMaxFaultLogLines);
    return log_tail.empty() ? message : Format("{}; last log lines:\n{}", message, log_tail);
  }

  bool IsReady() const {
    const auto is_accepting = [](const auto& entry) {
      return entry.second.IsAcceptingConnections();
    };
    if (!std::ranges::all_of(instance_config_.receiver_ports, is_accepting)) return false;
    if (!instance_config_.health_port) return HasReadyMessage(process_->ReadStderr());
    const auto response =
        net::Client({.timeout = std::chrono::seconds(2)})
            .Send(FormatLoopbackUrl(*instance_config_.health_port), {.path = "/"});
    return response && response->ok();
  }

  FaultOr<void> WaitUntilReady() const {
    const auto deadline = SteadyClock::now() + kStartupTimeout;
    std::string failure_reason;
    while (failure_reason.empty()) {
      if (const auto exit_status = process_->Wait(kReadinessPollInterval)) {
        failure_reason = exit_status->ToString() + " while starting";
      } else if (IsReady()) {
        return {};
      } else if (SteadyClock::now() > deadline) {
        failure_reason = Format("was not ready after {}s", kStartupTimeout.count());
      }
    }
    return std::unexpected(
        Fault{ExitCode::kCollectorUnavailable, AppendLogTail("the Collector " + failure_reason)});
  }

  FaultOr<void> ExpectRunningFor(Millis duration) const {
    const auto exit_status = process_->Wait(duration);
    if (exit_status)
      return MakeExecutionFault(
          AppendLogTail(Format("the Collector {} during the test", exit_status->ToString())));
    return {};
  }

  FaultOr<void> SendInput(const Input& input) const {
    net::Request request{.method = "POST",
                         .path = std::string(otlp::GetHttpPath(input.signal)),
                         .headers = {{"Content-Type", "application/json"}},
                         .body = input.body};
    for (const auto& [name, value] : input.headers) request.headers.push_back({name, value});
    const auto response =
        net::Client({.timeout = kSendTimeout})
            .Send(FormatLoopbackUrl(instance_config_.receiver_ports.at(input.receiver)), request);
    if (!response) {
      TRY(ExpectRunningFor(kQuietPeriod));
      return MakeExecutionFault(Format("cannot send {}: {}", input.path, response.error().message));
    }
    const std::string rejection = GetRejectionMessage(*response);
    if (rejection.empty()) return {};
    return MakeExecutionFault(Format("the Collector rejected {}: {}", input.path, rejection));
  }

  FaultOr<void> AppendRawLog(const Input& input, const Test& test) {
    const Millis flush_delay =
        GetLogFlushDelay(input, {config_.document["receivers"][input.receiver], test.env});
    // The observation window reports a delay that is too long to wait for.
    return MapErrorToFault(
        ExitCode::kExecutionError,
        instance_config_.log_feeders.at(input.receiver)
            .Append(input, flush_delay <= GetMaxWait(test) ? flush_delay : Millis(0)));
  }

  FaultOr<void> WaitForLogReaders(const Test& test) {
    const Millis timeout = GetMaxWait(test) + kSendTimeout;
    for (auto& [receiver, feeder] : instance_config_.log_feeders) {
      const auto deadline = SteadyClock::now() + timeout;
      while (!feeder.PollCompletion()) {
        TRY(ExpectRunningFor(Millis(10)));
        if (SteadyClock::now() < deadline) continue;
        return MakeExecutionFault(
            Format("{} did not finish reading within {}; raise the test's timeout", receiver,
                   FormatDuration(timeout)));
      }
      if (const std::string path = feeder.FindUnreadPath(process_->ReadStderr()); !path.empty()) {
        return MakeExecutionFault(
            Format("{} did not read {}; it skips a file that starts like another one or that its "
                   "`ordering_criteria` exclude",
                   receiver, path));
      }
    }
    return {};
  }

  FaultOr<void> WaitForWindow(const ObservationWindow& window,
                              const EarlyStopPredicate& can_stop_early) const {
    const auto start = SteadyClock::now();
    size_t checked_item_count = 0;
    while (SteadyClock::now() < start + window.length) {
      TRY(ExpectRunningFor(Millis(10)));
      const auto now = SteadyClock::now();
      const auto [item_count, last_arrival] =
          environment_.capture_server->GetProgress(instance_config_.run_id);
      const bool can_end_early =
          window.min_length < window.length && now >= start + window.min_length;
      if (!can_end_early || item_count == checked_item_count ||
          now < std::max(start, last_arrival) + kQuietPeriod)
        continue;
      if (can_stop_early(environment_.capture_server->GetRecordedItems(instance_config_.run_id)))
        break;
      checked_item_count = item_count;
    }
    return {};
  }

  FaultOr<void> ShutDown() {
    item_count_before_shutdown_ =
        environment_.capture_server->GetProgress(instance_config_.run_id).first;
    process_->Terminate();
    const auto exit_status = process_->Wait(kShutdownTimeout);
    if (exit_status && exit_status->ok()) return {};
    return MakeExecutionFault(AppendLogTail(
        exit_status
            ? Format("the Collector {} at shutdown", exit_status->ToString())
            : Format("the Collector did not shut down within {}s", kShutdownTimeout.count())));
  }

  const TestEnvironment& environment_;
  const Config& config_;
  InstanceConfig instance_config_;
  std::unique_ptr<Process> process_;
  std::optional<size_t> item_count_before_shutdown_;
};

}  // namespace

FaultOr<RewrittenConfig> RewriteConfigForTest(const TestEnvironment& environment,
                                              const Config& config, const Test& test) {
  InstanceConfig instance_config = TRY(WriteInstanceConfig(environment, config, test));
  return std::move(instance_config.rewritten);
}

FaultOr<RewrittenConfig> ValidateConfig(const TestEnvironment& environment, const Config& config,
                                        const Test& test) {
  InstanceConfig instance_config = TRY(WriteInstanceConfig(environment, config, test));
  const ProcessOptions options{{environment.build.path, "validate", instance_config.config_flag},
                               environment.working_directory,
                               ToEnvironmentEntries(instance_config.env)};
  const auto process = TRY(MapErrorToFault(ExitCode::kCollectorUnavailable,
                                           Process::Start(options, environment.stop_token)));
  if (const auto validation_result = process->WaitForOutput(); !validation_result) {
    const bool is_rejected = validation_result.error().kind == ErrorKind::kInvalid;
    return std::unexpected(
        Fault{is_rejected ? ExitCode::kInvalidConfig : ExitCode::kCollectorUnavailable,
              Format("`{} validate` did not accept the configuration: {}", environment.build.name,
                     validation_result.error().message)});
  }
  return std::move(instance_config.rewritten);
}

Observation ObserveCollector(const TestEnvironment& environment, const Config& config,
                             const Test& test, const ObservationWindow& window,
                             const EarlyStopPredicate& can_stop_early) {
  Observation observation;
  for (const int shutdown_delay_ms : {0, 50, 500}) {
    auto instance_config = WriteInstanceConfig(environment, config, test);
    if (!instance_config) return {instance_config.error()};
    auto process = Process::Start({{environment.build.path, instance_config->config_flag},
                                   environment.working_directory,
                                   ToEnvironmentEntries(instance_config->env)},
                                  environment.stop_token);
    if (!process) return {Fault{ExitCode::kCollectorUnavailable, process.error().message}};
    CollectorInstance instance(environment, config, *std::move(instance_config),
                               *std::move(process));
    observation = instance.Run(test, window, can_stop_early, Millis(shutdown_delay_ms));
    if (!instance.WasSignalledTooEarly(observation.log)) break;
  }
  return observation;
}

}  // namespace testscope::collector
