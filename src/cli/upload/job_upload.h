#pragma once

#include <span>
#include <string>

#include "api/types/upload_receipt.h"
#include "app/upload/upload.h"
#include "cli/ci/checkout.h"
#include "cli/client/backend.h"
#include "cli/framework/command.h"
#include "cli/upload/pending_upload.h"
#include "model/job.h"

// This file has the upload steps that `ingest`, `run` and `import` share.
namespace testscope::cli {

// Returns the options for the job's details, --workspace, --json and the backend options.
Options MakeJobOptions();
// Returns the job options plus --coverage, --codeowners and --buffer.
Options MakeUploadOptions();

// Overwrites the fields of `job` for which `arguments` has a flag.
Status ApplyJobFlags(const Arguments& arguments, Job& job);

// Returns a job with the details from CI variables or git. Flags in `arguments` override them.
Result<Job> DescribeJob(const Arguments& arguments, const Checkout& checkout);

// Reads the report files in `paths` (files, directories or globs) without details from flags, CI
// or git.
Result<app::PreparedUpload> PrepareReportPaths(std::span<const std::string> paths);

// Does the work of UploadResults that needs no results, so that it can overlap with the tests. It
// does not open the store, which the test command may lock, replace or outlast.
void WarmUpUpload(const Arguments& arguments, const Checkout& checkout, const Source& source);

// Adds coverage files to `upload` and records it with the details in `job_metadata`. Then sends
// CODEOWNERS and any buffered jobs. Prints warnings to standard error. If `has_unrecorded_failures`
// is not null, it receives that member of the PreparedUpload.
Result<api::UploadReceipt> UploadResults(const Arguments& arguments, const Checkout& checkout,
                                         app::Upload upload, Job job_metadata,
                                         OutagePolicy outage_policy,
                                         bool* has_unrecorded_failures = nullptr);

// Formats `receipt` as one human-readable line.
std::string FormatReceipt(const api::UploadReceipt& receipt);

}  // namespace testscope::cli
