#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace testscope::net {

struct FormPart {
  std::string name;
  std::optional<std::string> filename;  // Set only for a file part.
  std::string content_type;
  std::string_view content;  // A view into the request body.
};

// Splits a multipart/form-data `body` into parts. `content_type` is the full header value,
// including the boundary.
Result<std::vector<FormPart>> ParseMultipart(std::string_view content_type, std::string_view body);

}  // namespace testscope::net
