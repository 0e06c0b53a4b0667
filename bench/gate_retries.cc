// Runs the simulated jobs of gate_retries.py through the retry logic of `testscope run`, and
// uploads them. Only the test processes are simulated.
//
// Usage: bench_gate_retries SERVER_URL JUNIT_FILE. The file lists the tests. Each line of standard
// input describes one failed job, and each line of standard output gives its added time.

#include <algorithm>
#include <iostream>
#include <map>
#include <random>
#include <set>

#include "base/json.h"
#include "base/json_node.h"
#include "base/system.h"
#include "cli/client/job_requests.h"
#include "cli/run/test_histories.h"
#include "cli/upload/job_upload.h"
#include "formats/failure_message.h"
#include "runners/retries/retries.h"

namespace testscope {
namespace {

constexpr Millis kTestDuration = std::chrono::seconds(1);

size_t ToIndex(JsonNode node) { return static_cast<size_t>(node.number().value_or(0)); }

class SimulatedExecutor final : public runners::Executor {
 public:
  SimulatedExecutor(const Job& suite, const std::vector<Failure>& failures, JsonNode job)
      : suite_(suite), failures_(failures), job_(job), random_(ToIndex(job["seed"])) {}

  runners::RunOutcome RunFirst() { return Execute(ListTests({}).value(), true); }

  runners::Capabilities GetCapabilities() const override {
    return {.can_list = true, .can_order = true};
  }
  Result<runners::RunOutcome> Run(const runners::RunRequest& request, Millis /*timeout*/) override {
    std::vector<runners::RunnerTest> tests = request.tests.value();
    if (request.order == runners::TestOrder::kDefault)
      std::ranges::sort(tests, {}, [](const auto& test) { return std::stoul(test.name); });
    return Execute(tests, false);
  }
  Result<std::vector<runners::RunnerTest>> ListTests(Millis /*timeout*/) override {
    std::vector<runners::RunnerTest> tests(suite_.executions.size());
    for (size_t index = 0; index < tests.size(); ++index) tests[index].name = std::to_string(index);
    return tests;
  }
  std::string FormatCommand(const runners::RunRequest& /*request*/) const override { return ""; }
  bool was_interrupted() const override { return false; }

 private:
  // Returns the failure of one execution of `test`, or null if it passes.
  const Failure* SampleFailure(const std::string& test, const std::set<size_t>& earlier_tests) {
    for (const JsonNode cause : job_["causes"][test].items()) {
      if (cause["polluter"] && !earlier_tests.contains(ToIndex(cause["polluter"]))) continue;
      if (!std::bernoulli_distribution(cause["rate"].number().value_or(0))(random_)) continue;
      const std::vector<JsonNode> choices = cause["failures"].items();
      return &failures_.at(ToIndex(choices[random_() % choices.size()]));
    }
    return nullptr;
  }

  runners::RunOutcome Execute(const std::vector<runners::RunnerTest>& tests, bool is_first) {
    // Later runs have fail-fast turned off, but a panic still ends its package.
    size_t abort_scope = ToIndex(job_["abort_scope"]);
    if (!is_first && abort_scope == suite_.executions.size()) abort_scope = 1;
    runners::RunOutcome outcome{.duration = Millis(ToIndex(job_["startup_ms"]))};
    runners::ProcessResults results{.reports = {{}},
                                    .unexecuted_tests = std::vector<runners::RunnerTest>()};
    std::vector<Execution>& executions = results.reports.front().job.executions;
    std::set<size_t> executed_tests, aborted_groups;
    for (const runners::RunnerTest& test : tests) {
      const size_t index = std::stoul(test.name);
      if (aborted_groups.contains(index / abort_scope)) {
        results.unexecuted_tests->push_back(test);
        continue;
      }
      const JsonNode first_failure = job_["first_failures"][test.name];
      const Failure* failure = nullptr;
      if (!is_first) failure = SampleFailure(test.name, executed_tests);
      if (is_first && first_failure) failure = &failures_.at(ToIndex(first_failure));
      executed_tests.insert(index);
      outcome.duration += kTestDuration;
      results.tests.push_back({.test = test, .execution_index = executions.size()});
      Execution& execution = executions.emplace_back(suite_.executions[index]);
      if (failure == nullptr) continue;
      execution.verdict = Verdict::kFailed;
      execution.failure = *failure;
      outcome.exit_code = 1;
      aborted_groups.insert(index / abort_scope);
    }
    formats::SelectFailureMessages(executions);
    runners::AddProcessResults(std::move(results), "", outcome).value();
    return outcome;
  }

  const Job& suite_;
  const std::vector<Failure>& failures_;
  JsonNode job_;
  std::mt19937_64 random_;
};

app::PreparedUpload PrepareReports(std::vector<formats::ReportFile> reports, const Job& job) {
  app::Upload upload("");
  for (formats::ReportFile& report : reports) upload.AddParsedReport("results", std::move(report));
  return upload.Prepare(job, Now()).value();
}

json::value RunSimulatedJob(JsonNode description, SimulatedExecutor& executor,
                            cli::Backend& backend) {
  cli::Arguments::Values flags;
  for (const std::string_view name : description["flags"].keys())
    flags[std::string(name)] = {description["flags"][name].ToText()};
  Job job;
  cli::ApplyJobFlags(cli::Arguments(flags), job).value();
  runners::RunOutcome first_run = executor.RunFirst();
  job.duration = first_run.duration;
  job.exit_code = first_run.exit_code;
  const auto load_histories = [&](const runners::JobLog& log) {
    auto histories = cli::FetchTestHistories(
        backend, PrepareReports(log.BuildReports(true), job).job, log.tests().size());
    if (!histories && histories.error().kind == ErrorKind::kNotFound)
      histories = cli::TestHistories();
    return std::move(histories).value().tests;
  };
  const runners::RetryPolicy policy{
      .retries = {.is_automatic = true},
      .trusts_known_flakes = description["trusts_known_flakes"].is_true()};
  runners::RetriedJob retried = runners::RetryJob(
      std::move(first_run), policy, {load_histories, [](const std::string&) {}}, executor, job);
  cli::SendUpload(backend, PrepareReports(std::move(retried.reports), job)).value();
  return {{"retry_ms", job.retry_time.value_or(Millis()).count()},
          {"experiment_ms", retried.experiment_time.count()},
          {"is_green", retried.is_proven_green}};
}

void RunSimulation(const char* server_url, const char* junit_path) {
  const cli::Arguments arguments(
      cli::Arguments::Values{{"--server", {server_url}}, {"--retry-for", {"10s"}}});
  const auto backend = cli::Backend::Open(arguments).value();
  const Job suite = formats::ReadReport(ReadFile(junit_path).value()).value().job;
  std::vector<Failure> failures;
  for (std::string line; std::getline(std::cin, line);) {
    const json::value document = ParseJson(line).value();
    const JsonNode description(&document);
    for (const JsonNode failure : description["new_failures"].items()) {
      failures.push_back(
          {failure["type"].ToText(), failure["message"].ToText(), failure["stack"].ToText()});
    }
    SimulatedExecutor executor(suite, failures, description);
    std::cout << SerializeJson(RunSimulatedJob(description, executor, *backend)) << '\n'
              << std::flush;
  }
}

}  // namespace
}  // namespace testscope

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  testscope::RunSimulation(argv[1], argv[2]);
}
