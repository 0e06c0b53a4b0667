#include "cli/client/export_context.h"

#include <memory>

#include "cli/framework/terminal.h"
#include "server/web_files.h"

namespace testscope::cli {

site::ExportContext MakeExportContext(api::Client& client) {
  const auto start_progress = [](std::string label, size_t item_count) -> site::AdvanceProgress {
    return [indicator = std::make_unique<ProgressIndicator>(std::move(label), item_count)] {
      indicator->Advance();
    };
  };
  return {client, server::ReadWebFile, start_progress};
}

}  // namespace testscope::cli
