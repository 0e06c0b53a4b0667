#include "api/operations/otlp.h"

#include "api/convert/upload_budget.h"
#include "api/core/registry.h"
#include "app/upload/span_files.h"
#include "ingest/spans/span_upload.h"
#include "otlp/receiver.h"

namespace testscope::api {
namespace {

Result<ingest::SpanReceipt> SubmitCallerSpans(const RequestContext& context, otlp::Traces traces) {
  ingest::SpanUpload upload = ingest::ReadSpans(traces, context.project());
  traces = {};  // This frees the body, so that the write can reuse its memory.
  if (context.caller.ci_claims) TRY(app::ApplyCiClaimsToSpans(*context.caller.ci_claims, upload));
  return context.app.result_writer().SubmitSpans(std::move(upload));
}

Result<RawResponse<OtlpExportResponse>> ReceiveOtlp(const RequestContext& context,
                                                    std::string body) {
  app::UploadBudget budget = ReserveUploadBudget(context, body);
  TRY(budget.ReserveForOtlp());
  std::optional<Error> store_error;
  const auto submit = [&](const net::Request&, otlp::Traces traces) {
    auto receipt = budget.ReserveForResults(traces.spans.size()).and_then([&] {
      return SubmitCallerSpans(context, std::move(traces));
    });
    if (receipt) return otlp::RejectedItems{receipt->rejected_spans, std::move(receipt->message)};
    store_error = receipt.error();
    return otlp::RejectedItems();
  };
  // The receiver needs the whole message, since the signal and the encoding depend on its head.
  context.http.body = std::move(body);
  net::Response response = otlp::HandleExportRequest(context.http, {.traces = submit});
  // A store error is returned to the router, which logs it in addition to sending the error
  // response.
  if (store_error) return std::unexpected(*store_error);
  return response;
}

}  // namespace

void RegisterOtlpOperations(Registry& registry) {
  const auto receive = [](const RequestContext& context, auto request) {
    return ReceiveOtlp(context, std::move(request.body.bytes));
  };
  registry.Add(kExportTraces, receive);
  registry.Add(kExportLogs, receive);
  registry.Add(kExportMetrics, receive);
}

}  // namespace testscope::api
