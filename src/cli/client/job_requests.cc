#include "cli/client/job_requests.h"

#include <algorithm>

#include "api/convert/upload_receipt.h"
#include "api/operations/artifacts.h"
#include "api/operations/codeowners.h"
#include "api/operations/uploads.h"
#include "app/core/application.h"
#include "base/format.h"
#include "base/hash.h"
#include "cli/framework/terminal.h"
#include "store/codec/job_file.h"

namespace testscope::cli {
namespace {

constexpr const char* kBinaryMediaType = "application/octet-stream";

// Sends uploads to a server. The token or --project selects the project of a job and its artifacts.
class ServerDestination final : public app::UploadDestination {
 public:
  ServerDestination(Backend& backend, const net::Fields& span_fields, std::string_view encoded_job)
      : backend_(backend), span_fields_(span_fields), encoded_job_(encoded_job) {}

  Result<std::string> StoreArtifact(std::string_view /*project*/,
                                    store::ArtifactFile file) override {
    return SendArtifact(backend_, std::move(file));
  }

  Result<ingest::Receipt> SubmitJob(Job job) override {
    std::string encoded_job =
        encoded_job_.empty() ? store::EncodeJob(job) : std::string(encoded_job_);
    job = {};
    return SendEncodedJob(backend_, std::move(encoded_job)).transform(api::FromUploadReceipt);
  }

  Result<ingest::Receipt> SubmitSpanFiles(std::vector<app::SpanFile> files, const Job& /*declared*/,
                                          const CiClaims* /*ci_claims*/) override {
    return SendSpanForm(backend_, BuildSpanForm(files, span_fields_))
        .transform(api::FromUploadReceipt);
  }

  Status SetCodeowners(std::string_view project, std::string content) override {
    // Spans can name their project, so it may differ from the backend's.
    net::Request request =
        api::WriteRequest(api::kSetCodeowners.endpoint,
                          api::SetCodeownersRequest{.body = {"text/plain", std::move(content)}});
    request.query.push_back({"project", std::string(project)});
    TRY(backend_.Send(std::move(request), api::kSetCodeowners.endpoint.idempotent));
    return {};
  }

 private:
  Backend& backend_;
  const net::Fields& span_fields_;
  std::string_view encoded_job_;  // Empty if the job must be encoded.
};

}  // namespace

Result<std::string> SendArtifact(Backend& backend, store::ArtifactFile file) {
  return TRY(backend.Call(api::kStoreArtifact,
                          {.content_type = std::move(file.content_type),
                           .body = {kBinaryMediaType, std::move(file.content)}}))
      .key;
}

Result<api::UploadReceipt> SendEncodedJob(Backend& backend, std::string encoded_job) {
  return backend.Call(api::kUploadJob, {.body = {kBinaryMediaType, std::move(encoded_job)}});
}

std::string BuildSpanForm(std::span<const app::SpanFile> files, const net::Fields& fields) {
  const std::string boundary = GenerateRandomHex(16);
  std::string form;
  const auto add_part = [&](std::string_view disposition_parameters, std::string_view content) {
    form += Format("--{}\r\nContent-Disposition: form-data; {}\r\n\r\n", boundary,
                   disposition_parameters);
    form.append(content).append("\r\n");
  };
  for (const net::Field& field : fields) {
    if (!field.value.empty()) add_part(Format(R"(name="{}")", field.name), field.value);
  }
  for (const app::SpanFile& file : files) {
    std::string name = file.name;
    std::erase_if(name, [](char c) { return std::string_view("\"\\\r\n").contains(c); });
    add_part(Format(R"(name="file"; filename="{}")", name), file.text);
  }
  form += Format("--{}--\r\n", boundary);
  return form;
}

Result<api::UploadReceipt> SendSpanForm(Backend& backend, std::string form) {
  const size_t line_end = form.find("\r\n");
  if (!form.starts_with("--") || line_end == std::string::npos)
    return InvalidInput("invalid multipart form: expected a boundary on the first line");
  std::string content_type = "multipart/form-data; boundary=" + form.substr(2, line_end - 2);
  return backend.Call(api::kUploadReports, {.body = {std::move(content_type), std::move(form)}});
}

Result<api::UploadReceipt> SendUpload(Backend& backend, app::PreparedUpload upload,
                                      const net::Fields& span_fields,
                                      std::string_view encoded_job) {
  // RecordUpload modifies the references to attachments.
  const bool has_attachments =
      std::ranges::any_of(upload.job.executions,
                          [](const Execution& execution) { return !execution.artifacts.empty(); });
  ServerDestination server(backend, span_fields,
                           has_attachments ? std::string_view() : encoded_job);
  // A local store is written directly, which avoids encoding and decoding the job.
  app::Application* local_app = backend.application();
  const app::RecordedUpload recorded = TRY(app::RecordUpload(
      local_app != nullptr ? local_app->upload_destination() : server, std::move(upload)));
  for (const std::string& warning : recorded.warnings) PrintWarning(warning);
  return api::ToUploadReceipt(recorded.receipt);
}

}  // namespace testscope::cli
