#include "api/operations/uploads.h"

#include <algorithm>

#include "api/convert/upload_budget.h"
#include "api/convert/upload_receipt.h"
#include "api/core/registry.h"
#include "app/triage/codeowners.h"
#include "app/upload/record_upload.h"
#include "app/upload/upload_fields.h"
#include "base/format.h"
#include "base/setting.h"
#include "net/http/multipart.h"

namespace testscope::api {
namespace {

// The parts of a request to /api/v1/ingest, from either the query string or a multipart body.
struct UploadForm {
  net::Fields fields;
  std::vector<net::FormPart> reports;
  std::vector<net::FormPart> coverage;
  std::optional<std::string> codeowners;

  std::vector<std::string> GetFieldValues(std::string_view flag) const {
    std::vector<std::string> values;
    for (const auto& [name, value] : fields) {
      if (app::FlagToFieldName(name) == app::FlagToFieldName(flag)) values.push_back(value);
    }
    return values;
  }

  std::string GetField(std::string_view name) const {
    return std::string(net::FindField(fields, name).value_or(""));
  }
};

Status ReadFormParts(const RawBody<>& body, UploadForm& form) {
  for (net::FormPart& part : TRY(net::ParseMultipart(body.content_type, body.bytes))) {
    if (part.name == "coverage") {
      form.coverage.push_back(std::move(part));
    } else if (part.name == "codeowners") {
      form.codeowners = part.content;
    } else if (part.filename || part.name.starts_with("file") || part.name.starts_with("report")) {
      form.reports.push_back(std::move(part));
    } else {
      form.fields.push_back({part.name, std::string(part.content)});
    }
  }
  return {};
}

std::vector<std::string> ListUnknownFieldWarnings(const UploadForm& form) {
  std::vector<std::string> warnings;
  for (const net::Field& field : form.fields) {
    const std::string name = app::FlagToFieldName(field.name);
    if (name != "project" &&
        !std::ranges::contains(GetFields<UploadParameters>(), name, &FieldInfo::name)) {
      warnings.push_back(Format("there is no field \"{}\"", field.name));
    }
  }
  return warnings;
}

Result<Job> ReadDeclaredJob(const RequestContext& context, const UploadForm& form) {
  Job declared;
  declared.details.project =
      context.project().empty() ? form.GetField("project") : context.project();
  TRY(app::ApplyUploadFields([&](std::string_view flag) { return form.GetFieldValues(flag); },
                             app::FlagToFieldName, declared));
  declared.command = form.GetField("command");
  if (const std::string cancelled = form.GetField("cancelled"); !cancelled.empty()) {
    declared.cancelled = TRY(ParseBoolean("cancelled", cancelled));
  }
  if (const std::string has_errors = form.GetField("has_errors");
      !has_errors.empty() && TRY(ParseBoolean("has_errors", has_errors))) {
    declared.errors.push_back({.message = "the job has a failure that its uploaded results lack"});
  }
  return declared;
}

Result<UploadReceipt> UploadReports(const RequestContext& context, UploadReportsRequest request) {
  using Origin = app::Upload::Origin;
  RawBody<>& body = request.body;
  app::UploadBudget budget = ReserveUploadBudget(context, body.bytes);
  // The query is used instead of `request.parameters`, because it is merged with the multipart
  // fields and its names may contain hyphens.
  UploadForm form{.fields = context.http.query};
  const bool is_multipart = net::GetMediaType(body.content_type) == "multipart/form-data";
  if (is_multipart) TRY(ReadFormParts(body, form));
  if (form.codeowners) TRY(app::CheckCodeowners(*form.codeowners));
  Job declared = TRY(ReadDeclaredJob(context, form));

  app::Upload upload(form.GetField("workspace"));
  // As for the other Boolean flags, a field without a value is true.
  for (const std::string& value : form.GetFieldValues("--repeats-are-retries")) {
    upload.set_repeats_are_retries(value.empty() ||
                                   TRY(ParseBoolean("repeats_are_retries", value)));
  }
  if (!is_multipart && (!body.bytes.empty() || !declared.exit_code)) {
    upload.AddReport("the request body", budget.InflateAndCheck(std::move(body.bytes)),
                     Origin::kExplicit);
  }
  for (const net::FormPart& part : form.reports) {
    upload.AddReport(part.filename.value_or(part.name),
                     budget.InflateAndCheck(std::string(part.content)), Origin::kExplicit);
  }
  for (const net::FormPart& part : form.coverage) {
    upload.AddCoverage(part.filename.value_or(part.name),
                       budget.InflateAndCheck(std::string(part.content)));
  }
  app::PreparedUpload prepared = TRY(upload.Prepare(std::move(declared), context.app.now()));
  TRY(budget.ReserveForResults(prepared.job.executions.size()));
  prepared.codeowners = std::move(form.codeowners);
  prepared.ci_claims = context.caller.ci_claims;
  const app::RecordedUpload recorded =
      TRY(app::RecordUpload(context.app.upload_destination(), std::move(prepared)));

  UploadReceipt receipt = ToUploadReceipt(recorded.receipt);
  std::vector<std::string> warnings = ListUnknownFieldWarnings(form);
  warnings.append_range(upload.warnings());
  warnings.append_range(recorded.warnings);
  if (!warnings.empty()) receipt.warnings = std::move(warnings);
  return receipt;
}

Result<UploadReceipt> UploadJob(const RequestContext& context, UploadJobRequest request) {
  app::UploadBudget budget = ReserveUploadBudget(context, request.body.bytes);
  Job job = TRY(budget.DecodeJob(std::exchange(request.body.bytes, {})));
  if (!context.project().empty()) job.details.project = context.project();
  app::PreparedUpload upload{.job = std::move(job), .ci_claims = context.caller.ci_claims};
  return ToUploadReceipt(
      TRY(app::RecordUpload(context.app.upload_destination(), std::move(upload))).receipt);
}

}  // namespace

void RegisterUploadsOperations(Registry& registry) {
  registry.Add(kUploadReports, UploadReports);
  registry.Add(kUploadJob, UploadJob);
}

}  // namespace testscope::api
