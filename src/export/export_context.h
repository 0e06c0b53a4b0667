#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "api/core/client.h"
#include "base/error.h"

// The namespace of this layer is `site`, because `export` is a keyword.
namespace testscope::site {

// Reports that one more item of a phase is complete. The phase ends when this is destroyed.
using AdvanceProgress = std::move_only_function<void()>;

// The dependencies of an export.
struct ExportContext {
  api::Client& client;
  // Returns the content of a file that web/build.js generates, such as "app.js".
  std::function<Result<std::string>(std::string_view name)> read_web_file;
  // Starts a phase that processes `item_count` items.
  std::function<AdvanceProgress(std::string label, size_t item_count)> start_progress;
};

}  // namespace testscope::site
