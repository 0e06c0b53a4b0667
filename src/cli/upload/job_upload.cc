#include "cli/upload/job_upload.h"

#include <tuple>

#include "analysis/ownership/codeowners.h"
#include "app/triage/codeowners.h"
#include "app/upload/upload_fields.h"
#include "base/format.h"
#include "base/mask.h"
#include "base/process/termination.h"
#include "base/system.h"
#include "cli/ci/ci_detection.h"
#include "cli/ci/title_changes.h"
#include "cli/client/job_requests.h"
#include "cli/experiments/verified_change.h"
#include "cli/framework/terminal.h"
#include "cli/upload/attachments.h"
#include "cli/upload/commit_upload.h"
#include "cli/upload/job_buffer.h"
#include "cli/upload/report_files.h"
#include "cli/upload/secret_variables.h"
#include "net/http/client.h"

namespace testscope::cli {
namespace {

std::vector<std::string> GetFlagValues(const Arguments& arguments, const app::UploadField& field) {
  if (!field.placeholder.empty()) return arguments.GetStrings(field.flag);
  return arguments.Has(field.flag) ? std::vector<std::string>{"true"} : std::vector<std::string>{};
}

void AddCoveragePaths(const Arguments& arguments, app::Upload& upload) {
  for (const std::string& path : arguments.GetStrings("--coverage")) {
    if (path.empty()) continue;
    const auto files = ExpandPath(path);
    if (!files) upload.AddCoverage(path, std::unexpected(files.error()));
    for (const ReportFile& file : files.value_or(std::vector<ReportFile>())) {
      upload.AddCoverage(file.path, ReadFile(file.path));
    }
  }
}

Result<std::optional<std::string>> ReadCodeowners(const Arguments& arguments,
                                                  const Checkout& checkout) {
  std::optional<std::filesystem::path> file = arguments.GetString("--codeowners");
  if (file->empty()) file = checkout.FindCodeowners();
  if (!file) return std::nullopt;
  std::string text = TRY(ReadFile(*file, app::kMaxCodeownersBytes));
  if (file->parent_path().filename() == ".gitlab")
    text.append(1, '\n').append(analysis::kGitLabDialectComment);
  return text;
}

// Returns the form fields that describe `job_metadata` to a server that receives span files.
net::Fields BuildSpanFormFields(const Arguments& arguments, const Job& job_metadata) {
  net::Fields fields;
  if (job_metadata.exit_code)
    fields.push_back({"exit_code", std::to_string(*job_metadata.exit_code)});
  if (job_metadata.cancelled) fields.push_back({"cancelled", "true"});
  fields.push_back({"command", job_metadata.command});
  if (!job_metadata.errors.empty()) fields.push_back({"has_errors", "true"});
  for (const app::UploadField& field : app::GetUploadFields()) {
    if (field.flag == "--exit-code") continue;
    for (std::string& value : GetFlagValues(arguments, field)) {
      fields.push_back({app::FlagToFieldName(field.flag), std::move(value)});
    }
  }
  return fields;
}

}  // namespace

Options MakeJobOptions() {
  Options options;
  for (const app::UploadField& field : app::GetUploadFields()) {
    options.push_back({field.flag, field.placeholder, field.help, {}, field.repeatable});
  }
  return options +
         Options{
             {"--workspace", "DIR", "What paths are relative to (default: the git repository)"},
             {"--repeats-are-retries", "", "A test name that repeats in the reports is a retry"},
             {"--json", "", "Print the outcome as JSON"}} +
         MakeBackendOptions();
}

Options MakeUploadOptions() {
  return Options{
             {"--coverage", "FILE", "Cobertura, LCOV, JaCoCo or Go coverage; repeatable", {}, true},
             {"--codeowners", "FILE", "The CODEOWNERS file (default: the checkout's)"},
             {"--buffer", "DIR", "Where a job is kept if it could not be uploaded"}} +
         MakeJobOptions();
}

Status ApplyJobFlags(const Arguments& arguments, Job& job) {
  job.details.project = arguments.GetString("--project");
  return app::ApplyUploadFields(
      [&](std::string_view flag) {
        return GetFlagValues(
            arguments, *std::ranges::find(app::GetUploadFields(), flag, &app::UploadField::flag));
      },
      [](std::string_view flag) { return std::string(flag); }, job);
}

Result<Job> DescribeJob(const Arguments& arguments, const Checkout& checkout) {
  Job job{.details = DetectCi(checkout).value_or(JobDetails{.source = {.local = true}})};
  TRY(ApplyJobFlags(arguments, job));
  Source& source = job.details.source;
  if (source.commit.empty() || source.branch.empty()) {
    const Source head = checkout.ReadHead();
    if (source.commit.empty()) source.commit = head.commit;
    if (source.branch.empty()) source.branch = head.branch;
  }
  if (source.head_commit == source.commit) source.head_commit.clear();
  return job;
}

Result<app::PreparedUpload> PrepareReportPaths(std::span<const std::string> paths) {
  const Checkout checkout;
  app::Upload upload(checkout.root());
  AddReportPaths(paths, checkout, upload);
  app::PreparedUpload prepared = TRY(upload.Prepare({}, Now()));
  TRY(MaskSecretVariables(prepared));
  return prepared;
}

void WarmUpUpload(const Arguments& arguments, const Checkout& checkout, const Source& source) {
  checkout.ListModifiedFiles();
  PrefetchCommitMetadata(checkout, source);
  // These compile their regular expressions on first use. An error recurs in the upload.
  std::ignore = LoadSecretValues();
  std::string text = "text";
  MaskSecrets(text);
  if (ShouldUseServer(arguments).value_or(false)) net::PreloadClientLibrary();
}

Result<api::UploadReceipt> UploadResults(const Arguments& arguments, const Checkout& checkout,
                                         app::Upload upload, Job job_metadata,
                                         OutagePolicy outage_policy,
                                         bool* has_unrecorded_failures) {
  AddCoveragePaths(arguments, upload);
  upload.set_repeats_are_retries(arguments.Has("--repeats-are-retries"));
  const auto codeowners = ReadCodeowners(arguments, checkout);
  if (!codeowners && !job_metadata.exit_code) return std::unexpected(codeowners.error());
  if (!codeowners) PrintWarning(codeowners.error().message);

  app::PreparedUpload prepared =
      TRY(PrepareWithAttachments(upload, std::move(job_metadata), checkout.root()));
  for (const std::string& warning : upload.warnings()) PrintWarning(warning);
  if (has_unrecorded_failures != nullptr)
    *has_unrecorded_failures = prepared.has_unrecorded_failures;
  prepared.job.title_changes = FindTitleChanges(checkout, prepared.job.executions);
  prepared.codeowners = codeowners.value_or(std::nullopt);
  const Source source = prepared.job.details.source;
  net::Fields span_fields;
  if (!prepared.span_files.empty()) {
    // Spans carry their own source and times, so only flags override them, not CI or git.
    Job job_from_flags;
    TRY(ApplyJobFlags(arguments, job_from_flags));
    prepared.job.details = std::move(job_from_flags.details);
    span_fields = BuildSpanFormFields(arguments, prepared.job);
  }
  TRY(MaskSecretVariables(prepared, arguments.GetStrings("COMMAND"), span_fields));

  const JobBuffer buffer(arguments, checkout);
  std::unique_ptr<Backend> backend;
  const auto send_upload = [&](std::string_view encoded_job) -> Result<api::UploadReceipt> {
    backend = TRY(Backend::OpenOrCreate(arguments));
    return SendUpload(*backend, std::move(prepared), span_fields, encoded_job);
  };
  Result<api::UploadReceipt> receipt;
  if (outage_policy == OutagePolicy::kFail && !TRY(ShouldUseServer(arguments))) {
    receipt = send_upload({});
  } else {
    receipt = PendingUpload(buffer, prepared, span_fields).Send(send_upload, outage_policy);
  }
  if (!receipt) return receipt;
  // The caller may have blocked the termination signals, which must interrupt the next step.
  const TerminationHandler termination_handler([] {});
  // The results are already recorded, so a failure to send anything else is only a warning.
  if (const Status status = SendCommitMetadata(*backend, checkout, source, *receipt); !status)
    PrintWarning("the commits' metadata was not recorded: " + status.error().message);
  if (const Status status = ReportMergedFixes(*backend, source, *receipt); !status)
    PrintWarning("the run was not checked for verified fixes: " + status.error().message);
  const auto sent_count = buffer.SendAll(*backend, JobBuffer::UnauthorizedJobs::kSkip);
  if (!sent_count) PrintWarning(sent_count.error().message);
  return receipt;
}

std::string FormatReceipt(const api::UploadReceipt& receipt) {
  const api::TestCounts& counts = receipt.counts;
  return Format("{} {} ({}): {} {}, {} passed, {} failed, {} flaky, {} skipped\n",
                receipt.deduplicated ? "Already recorded in run" : "Recorded in run",
                ToUnderlying(receipt.run_id), GetEnumName(receipt.status), counts.tests,
                counts.tests == 1 ? "test" : "tests", counts.passed, counts.failed, counts.flaky,
                counts.skipped);
}

}  // namespace testscope::cli
