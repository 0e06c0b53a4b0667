#include <algorithm>
#include <cstdio>
#include <optional>
#include <thread>

#include "analysis/gate/early_exit.h"
#include "base/process/termination.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/framework/terminal.h"
#include "cli/run/job_verdict.h"
#include "cli/run/report_watcher.h"
#include "cli/run/retry_options.h"
#include "cli/run/test_histories.h"
#include "cli/upload/job_upload.h"
#include "cli/upload/secret_variables.h"
#include "report/document/text_format.h"
#include "runners/adapters/command_template.h"
#include "runners/arguments.h"
#include "runners/execution/process_executor.h"
#include "runners/registry.h"
#include "runners/retries/retries.h"

namespace testscope::cli {
namespace {

// These exit codes follow the shell's convention.
constexpr int kExitCannotExecute = 126;
constexpr int kExitCommandNotFound = 127;
constexpr int kExitSignalOffset = 128;

void PrintRunMessage(const std::string& message) {
  const std::string line = "testscope: " + report::ToSingleLine(message);
  std::fputs((Colorize(Color::kBold, line, stderr) + '\n').c_str(), stderr);
}

// Runs one test command with its retries, records it as one job, and decides the exit code.
class TestCommandRun {
 public:
  TestCommandRun(const Arguments& arguments, const Checkout& checkout, Job declared_job,
                 runners::RetryPolicy policy)
      : arguments_(arguments),
        checkout_(checkout),
        declared_job_(std::move(declared_job)),
        policy_(policy),
        command_(arguments.GetStrings("COMMAND")),
        output_mode_(arguments.Has("--json") ? runners::OutputMode::kShownOnStderr
                                             : runners::OutputMode::kShown),
        watcher_(arguments.GetStrings("--results"), checkout,
                 declared_job_.details.stage + ' ' + JoinText(command_, " ")) {}

  Result<int> Execute() {
    if (auto adapter = TRY(CreateAdapter())) executor_.emplace(std::move(adapter), output_mode_);
    RunCommandOnce();
    app::Upload upload = CollectResults();
    // After passing retries, the remaining steps are part of the job that is recorded.
    const bool has_passed_retries = exit_code_ != 0 && is_proven_green_ == true;
    if (has_passed_retries) is_proven_green_ = RunRemainingSteps(job_);
    const Result<api::UploadReceipt> receipt = Record(std::move(upload));
    if (!receipt) PrintWarning("the results were not recorded: " + receipt.error().message);
    if (arguments_.Has("--json")) {
      Print((receipt ? api::ToJson(*receipt)
                     : api::ToJson(api::ErrorResponse{receipt.error().message})) +
            '\n');
    } else if (receipt) {
      std::fputs(FormatReceipt(*receipt).c_str(), stderr);
    }
    if (!IsGreen(receipt)) return exit_code_ != 0 ? exit_code_ : kExitBlocked;
    if (exit_code_ == 0) return kExitSuccess;
    if (!has_passed_retries && !RunRemainingStepsAsJob()) return exit_code_;
    if (job_.exit_code == 0) {
      PrintRunMessage("every failed test passed on a retry, so the exit code is 0");
    } else {
      PrintWarning("every failure is excused, so the exit code is 0");
    }
    return kExitSuccess;
  }

 private:
  bool has_policy() const {
    return policy_.retries.is_enabled() || policy_.new_test_repeats.is_enabled();
  }

  Result<std::unique_ptr<runners::RunnerAdapter>> CreateAdapter() {
    const std::string retry_template = arguments_.GetString("--retry-command");
    if (retry_template.empty() || !has_policy()) return runners::RecognizeRunner(command_);
    template_watcher_.emplace(watcher_);
    return AddErrorContext("--retry-command",
                           runners::MakeCommandTemplateAdapter(
                               command_, retry_template, [this] { return ReadTemplateReports(); }));
  }

  Result<runners::WrittenReports> ReadTemplateReports() {
    NewReports reports = template_watcher_->CollectNewReports(/*command_failed=*/false);
    template_watcher_->Reset();
    app::PreparedUpload prepared = TRY(reports.upload.Prepare({}, Now()));
    if (!prepared.span_files.empty()) return InvalidInput("--retry-command cannot read OTLP spans");
    std::error_code ignored_error;
    runners::WrittenReports written{
        .report = {.job = std::move(prepared.job),
                   .embedded_files = *prepared.attachments.embedded_files},
        .working_directory = relative(std::filesystem::path("."), checkout_.root(), ignored_error)};
    for (ReportFile& file : reports.files_with_results)
      written.paths.push_back(std::move(file.path));
    return written;
  }

  // Runs the command as it was typed. A reporter that uploads by itself also writes its spans to
  // `reporter_directory_`, which shows whether there were tests.
  Status RunWithoutAdapter() {
    runners::ProcessPlan plan{.process = {command_}};
    if (!GetEnv("TESTSCOPE_SERVER").empty()) {
      reporter_directory_ = GetEnv("TESTSCOPE_OUTPUT");
      if (reporter_directory_.empty())
        reporter_directory_ = scratch_.CreateSubdirectory().value_or("");
      plan.process.env = {"TESTSCOPE_OUTPUT=" + reporter_directory_.native()};
    }
    const runners::ChildResult child =
        TRY(runners::RunChildProcess(plan, {.output_mode = output_mode_, .is_foreground = true}));
    exit_code_ =
        child.status.signal != 0 ? kExitSignalOffset + child.status.signal : child.status.code;
    job_.cancelled = child.interrupted;
    return {};
  }

  Status RunWithAdapter() {
    first_run_ = TRY(executor_->RunFirst());
    if (!first_run_) return RunWithoutAdapter();
    exit_code_ = first_run_->exit_code;
    job_.cancelled = first_run_->interrupted;
    if (exit_code_ != 0) job_.ran_all_tests = runners::HasRunAllTests(*first_run_);
    return {};
  }

  void RunCommandOnce() {
    job_ = declared_job_;
    job_.command = JoinText(command_, " ");
    if (!job_.start) job_.start = Now();
    const std::jthread warm_up(
        [this] { WarmUpUpload(arguments_, checkout_, declared_job_.details.source); });
    const auto start_time = std::chrono::steady_clock::now();
    const Status status = executor_ ? RunWithAdapter() : RunWithoutAdapter();
    job_.duration = first_run_
                        ? first_run_->duration
                        : std::chrono::round<Millis>(std::chrono::steady_clock::now() - start_time);
    if (!status) {
      exit_code_ =
          status.error().kind == ErrorKind::kNotFound ? kExitCommandNotFound : kExitCannotExecute;
      PrintError(status.error().message);
      job_.errors.push_back({.message = status.error().message});
    }
    job_.exit_code = exit_code_;
  }

  app::Upload MakeUpload(std::vector<formats::ReportFile> reports) const {
    app::Upload upload = watcher_.MakeEmptyUpload();
    AddParsedReports(std::move(reports),
                     executor_->adapter().command().working_directory / "results", checkout_,
                     upload);
    return upload;
  }

  // Returns whether the first run failed in a way that retries can make up for. Only an adapter
  // knows that about a crash or a chain of commands.
  bool CanRetry() const {
    if (!template_watcher_ || exit_code_ == 0) return true;
    const auto failed_count =
        std::ranges::count(first_run_->tests, Verdict::kFailed, &runners::TestOutcome::verdict);
    return analysis::IsTestFailureExitCode(job_.command, exit_code_, failed_count);
  }

  // Returns the results to record. Without retries, the user's own reports take precedence over the
  // adapter's, so that their tests keep their names.
  app::Upload CollectResults() {
    const auto has_content = [](const formats::ReportFile& report) {
      return !report.job.executions.empty() || !report.job.errors.empty();
    };
    const bool has_adapter_results =
        first_run_ && std::ranges::any_of(first_run_->reports, has_content);
    if (has_adapter_results && has_policy() && CanRetry()) return RunRetries();

    NewReports reports = watcher_.CollectNewReports(exit_code_ != 0);
    if (has_adapter_results && reports.files_with_results.empty())
      return MakeUpload(std::move(first_run_->reports));
    if (has_adapter_results && exit_code_ != 0 && !first_run_->has_build_error &&
        !template_watcher_)
      job_.errors.append_range(first_run_->GetErrors());
    if (has_policy() && (exit_code_ != 0 || !policy_.retries.is_enabled()) && !job_.cancelled) {
      PrintWarning(first_run_ ? Format("no test is run again after exit code {}", exit_code_)
                              : Format("no test is run again, because {}; see --retry-command",
                                       executor_ && !executor_->planning_error().empty()
                                           ? executor_->planning_error()
                                           : runners::ExplainUnrecognizedRunner(command_)));
    }
    if (reports.upload.empty() && !first_run_)
      PrintWarning("the command wrote no test report under the working directory; see --results");
    if (reports.upload.empty() && first_run_ && !first_run_->read_error.empty())
      PrintWarning(first_run_->read_error);
    return std::move(reports.upload);
  }

  std::vector<runners::TestHistory> LoadHistories(const runners::JobLog& log) const {
    Result<TestHistories> histories = [&]() -> Result<TestHistories> {
      auto backend = Backend::Open(arguments_);
      if (!backend) return TestHistories();  // The upload creates a missing store.
      app::PreparedUpload prepared =
          TRY(MakeUpload(log.BuildReports(/*tags_tests=*/true)).Prepare(job_, Now()));
      TRY(MaskSecretVariables(prepared, command_));
      return FetchTestHistories(**backend, std::move(prepared.job), log.tests().size());
    }();
    if (!histories && histories.error().kind != ErrorKind::kNotFound) {
      PrintWarning("the history of the tests is not available: " + histories.error().message);
    } else if (policy_.new_test_repeats.is_enabled() && !(histories && histories->has_base_run)) {
      PrintRunMessage("no test counts as new, because the base branch has no recorded run");
    }
    return histories ? std::move(histories->tests) : std::vector<runners::TestHistory>();
  }

  app::Upload RunRetries() {
    const runners::RetryHooks hooks{
        [this](const runners::JobLog& log) { return LoadHistories(log); }, PrintRunMessage};
    if (first_run_->has_build_error) PrintRunMessage("nothing is retried after a build error");
    runners::RetriedJob retried =
        runners::RetryJob(*std::move(first_run_), policy_, hooks, *executor_, job_);
    is_proven_green_ = retried.is_proven_green;
    for (const runners::RunnerTest& test : retried.order_dependent_tests) {
      std::vector<std::string> words = {"testscope", "diagnose", test.display_name, "--"};
      words.append_range(command_);
      PrintRunMessage(Format(
          "{} is order-dependent: it passes alone, and fails again after its predecessors. To find "
          "the test that leaks state, run: {}",
          test.display_name, runners::FormatShellCommand(std::vector<ProcessOptions>{{words}})));
    }
    return MakeUpload(std::move(retried.reports));
  }

  // Returns whether a job without tests is expected: a shard may be empty, and a reporter may have
  // uploaded the results by itself.
  bool MayHaveNoTests() const {
    std::error_code error;
    return job_.details.shard.total > 0 ||
           (!reporter_directory_.empty() && !is_empty(reporter_directory_, error) && !error);
  }

  Result<api::UploadReceipt> Record(app::Upload upload) {
    Job job = job_;
    if (exit_code_ == 0 && !job.cancelled && !upload.has_results() && !MayHaveNoTests()) {
      job.errors.push_back({.message = "the command succeeded, but no test has a result"});
      PrintWarning(job.errors.back().message +
                   ", so the job is recorded as failed; give --shard if it may be an empty shard");
    }
    if (declared_job_.duration) job.duration = declared_job_.duration;
    if (declared_job_.exit_code) job.exit_code = declared_job_.exit_code;
    return UploadResults(arguments_, checkout_, std::move(upload), std::move(job),
                         OutagePolicy::kBuffer, &has_unrecorded_failures_);
  }

  // Returns whether the exit code is 0. Without retries or repetitions, a command's 0 always stays.
  bool IsGreen(const Result<api::UploadReceipt>& receipt) const {
    const bool was_retried = is_proven_green_.has_value();
    if (exit_code_ == 0 && !has_policy()) return true;
    if (job_.cancelled || has_unrecorded_failures_) return false;
    const bool is_green_by_itself = is_proven_green_.value_or(exit_code_ == 0);
    if (!receipt) return is_green_by_itself;
    const api::TestCounts& counts = receipt->counts;
    if (counts.failed == 0 && receipt->status == api::UploadStatus::kFailed) return false;
    if (counts.failed == 0 && (counts.flaky == 0 || !was_retried)) return is_green_by_itself;
    return JudgeRecordedJob(arguments_, job_.details, *receipt)
        .value_or(is_green_by_itself && counts.failed == 0);
  }

  // Does the work that the command skipped after its failed tests, and adds a failure to `job`.
  bool RunRemainingSteps(Job& job) {
    const Status status = executor_ ? executor_->RunRemainingSteps() : Status();
    if (status) return true;
    PrintError(status.error().message);
    job.exit_code = kExitBlocked;
    job.cancelled |= executor_->was_interrupted();
    job.errors.push_back({.message = status.error().message});
    return false;
  }

  // Runs the remaining steps after the recorded job's failures were excused. A failure is recorded
  // as another job, so that the gate blocks too.
  bool RunRemainingStepsAsJob() {
    Job job{.details = job_.details,
            .start = job_.start,
            .duration = Millis(),
            .command = job_.command};
    if (RunRemainingSteps(job)) return true;
    const auto receipt = UploadResults(arguments_, checkout_, watcher_.MakeEmptyUpload(),
                                       std::move(job), OutagePolicy::kBuffer);
    if (!receipt) PrintWarning("the error was not recorded: " + receipt.error().message);
    return false;
  }

  // A signal that arrives while results are read is deferred until the job can be buffered.
  ScopedSignalBlock signal_block_;
  const Arguments& arguments_;
  const Checkout& checkout_;
  Job declared_job_;  // From flags, CI and git.
  runners::RetryPolicy policy_;
  std::vector<std::string> command_;
  runners::OutputMode output_mode_;
  ReportWatcher watcher_;
  std::optional<ReportWatcher> template_watcher_;     // Set with --retry-command.
  std::optional<runners::ProcessExecutor> executor_;  // Set if there is an adapter.
  runners::ScratchDirectory scratch_;
  std::filesystem::path reporter_directory_;

  Job job_;
  int exit_code_ = 0;                             // Of the user's command.
  std::optional<runners::RunOutcome> first_run_;  // Set if the adapter ran the command.
  std::optional<bool> is_proven_green_;           // Set by RunRetries.
  bool has_unrecorded_failures_ = false;
};

Result<int> RunAndRecord(const Arguments& arguments) {
  const runners::RetryPolicy policy = TRY(ParseRetryPolicy(arguments));
  const Checkout checkout(arguments.GetString("--workspace"));
  return TestCommandRun(arguments, checkout, TRY(DescribeJob(arguments, checkout)), policy)
      .Execute();
}

}  // namespace

Command RunCommand() {
  return {
      .name = "run",
      .summary = "Run a test command, retry what failed, and record the results",
      .example =
          "testscope run --retries auto -- pytest\n"
          "testscope run --results 'target/surefire-reports/*.xml' -- mvn test",
      .options = Options{{"COMMAND", "", "The command and its arguments, after --", {}, true, true},
                         {"--results",
                          "GLOB",
                          "Its reports; repeatable (default: any that it writes)",
                          {},
                          true}} +
                 MakeRetryOptions() + MakeUploadOptions(),
      .run = RunAndRecord};
}

}  // namespace testscope::cli
