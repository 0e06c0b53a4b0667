#include "api/core/request_context.h"

namespace testscope::api {

std::string_view RequestContext::project() const {
  return caller.project.empty() ? net::FindField(http.query, "project").value_or("")
                                : caller.project;
}

std::unexpected<Error> RequestContext::RejectForRateLimit(std::chrono::seconds delay,
                                                          std::string message) {
  retry_after = delay;
  return std::unexpected(Error{ErrorKind::kUnavailable, std::move(message)});
}

}  // namespace testscope::api
