#include "base/format.h"
#include "base/system.h"
#include "cli/client/job_requests.h"
#include "cli/collector/collector_action.h"
#include "cli/framework/terminal.h"
#include "cli/upload/job_upload.h"
#include "collector/output/exports.h"

namespace testscope::cli {
namespace {

using collector::ExitCode;
using collector::FaultOr;

FaultOr<CollectorResult> ValidateCollectorTests(const Arguments& arguments,
                                                const collector::InterruptHandler& interrupt) {
  const collector::Session session = TRY(collector::PrepareSession(
      TRY(GetCollectorRunSettings(arguments)), interrupt, PrintCollectorProgress));
  PrintUnlessJson(arguments, arguments.Has("--print-config")
                                 ? SerializeYaml(session.rewritten.document)
                                 : FormatRunHeader(session, {.verbose = true}) +
                                       FormatPlan(session) +
                                       "\nThe tests and the configuration are valid.\n");
  return CollectorResult{PlanToJson(session)};
}

// Returns the job that --record stores, without its results.
Result<Job> DescribeCollectorJob(const Arguments& arguments, const Checkout& checkout) {
  Job job = TRY(DescribeJob(arguments, checkout));
  if (job.details.cycle.empty()) job.details.cycle = "collector";
  if (arguments.Has("--filter")) job.details.suite_scope = SuiteScope::kPartial;
  return job;
}

Result<api::UploadReceipt> RecordCollectorJob(const Arguments& arguments, Job job) {
  const auto backend = TRY(Backend::OpenOrCreate(arguments));
  return SendUpload(*backend, {.job = std::move(job)});
}

FaultOr<CollectorResult> RunCollectorTests(const Arguments& arguments,
                                           const collector::InterruptHandler& interrupt) {
  const collector::TextStyle style = GetCollectorTextStyle(arguments);
  std::optional<Checkout> checkout;
  Job job;
  if (arguments.Has("--record")) {
    checkout.emplace(arguments.GetString("--workspace"));
    job = TRY(MapErrorToFault(ExitCode::kInvalidTests, DescribeCollectorJob(arguments, *checkout)));
  }
  collector::RunSettings settings = TRY(GetCollectorRunSettings(arguments));
  // No golden file may change if the config is invalid for a later test.
  settings.defer_validation = !settings.update_golden_files;
  const collector::Session session =
      TRY(collector::PrepareSession(std::move(settings), interrupt, PrintCollectorProgress));
  PrintUnlessJson(arguments, FormatRunHeader(session, style));
  const auto print_outcome = [&](const collector::TestOutcome& test) {
    PrintUnlessJson(arguments, FormatTestOutcome(test, style));
  };
  const collector::RunOutcome run = TRY(RunTests(session, print_outcome));
  if (interrupt.exit_code() != 0) return CollectorResult();
  PrintUnlessJson(arguments, FormatRunSummary(run, style));
  if (arguments.Has("--junit")) {
    TRY(MapErrorToFault(ExitCode::kExecutionError,
                        WriteFile(arguments.GetString("--junit"), RunToJunitXml(run))));
  }
  json::object outcome_json = RunToJson(run);
  if (checkout) {
    AddResultsToJob(run, checkout->root(), job);
    const api::UploadReceipt receipt = TRY(MapErrorToFault(
        ExitCode::kExecutionError, AddErrorContext("cannot record the results",
                                                   RecordCollectorJob(arguments, std::move(job)))));
    PrintUnlessJson(arguments, FormatReceipt(receipt));
    outcome_json["recorded"] = *ParseJson(api::ToJson(receipt));
  }
  if (const size_t passed_count = run.CountByStatus("passed"); passed_count < run.tests.size()) {
    PrintError(
        Format("{} of {} tests did not pass", run.tests.size() - passed_count, run.tests.size()));
  }
  return CollectorResult{std::move(outcome_json), run.code()};
}

}  // namespace

Command MakeCollectorValidateCommand() {
  return {.name = "validate",
          .summary = "Check the tests and the configuration, and show the rewrite and the plan",
          .example = "testscope collector validate -f otel/otel-test.yaml",
          .options = MakeCollectorSessionOptions() +
                     Options{{"--print-config", "", "Print only the rewritten configuration"},
                             {"--json", "", "Print the rewrite and the plan as JSON"}},
          .run = [](const Arguments& arguments) {
            return RunInterruptibly(arguments, ValidateCollectorTests);
          }};
}

Command MakeCollectorTestCommand() {
  return {
      .name = "test",
      .summary = "Run each test in a fresh Collector",
      .example = "testscope collector test\ntestscope collector test --filter logs --explain",
      .options =
          MakeCollectorSessionOptions() +
          Options{
              {"--filter", "TEXT", "Only tests whose name contains this"},
              {"-v,--verbose", "", "Show passed assertions, timings and logs too"},
              {"-j,--jobs", "N", "How many Collectors to run at a time"},
              {"--full-wait", "", "Wait out every timeout, one test at a time"},
              {"--explain", "", "Show what each processor and OTTL statement did"},
              {"--show-coverage", "", "List the parts of the config that no test exercised"},
              {"--update", "", "Write golden files instead of comparing with them"},
              {"--junit", "FILE", "Also write the results as JUnit XML"},
              {"--record", "", "Store the results as a run, which the options below describe"}} +
          MakeJobOptions(),
      .run = [](const Arguments& arguments) {
        return RunInterruptibly(arguments, RunCollectorTests);
      }};
}

}  // namespace testscope::cli
