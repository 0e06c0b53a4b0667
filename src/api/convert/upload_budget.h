#pragma once

#include "api/core/request_context.h"
#include "app/core/application.h"
#include "app/upload/upload_budget.h"

namespace testscope::api {

// Returns the memory budget for decoding `body`. It may block; see app::UploadBudget.
inline app::UploadBudget ReserveUploadBudget(const RequestContext& context, std::string_view body) {
  return {context.app.decode_limiter(), context.app.options().max_request_bytes, body.size()};
}

}  // namespace testscope::api
