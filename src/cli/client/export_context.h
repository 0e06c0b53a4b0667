#pragma once

#include "api/core/client.h"
#include "export/export_context.h"

namespace testscope::cli {

// Returns a context that uses the embedded web app and shows progress on the terminal.
site::ExportContext MakeExportContext(api::Client& client);

}  // namespace testscope::cli
