#pragma once

#include <filesystem>

#include "app/upload/upload.h"
#include "model/job.h"

namespace testscope::cli {

// Calls Upload::Prepare, and lets the result read the attachment files that the report files refer
// to. Relative paths are resolved against `workspace`. A report file may come from untrusted code,
// so after symlinks are resolved an attachment must be inside `workspace` or a report file's
// directory, and must not be hidden there (.git, .env).
Result<app::PreparedUpload> PrepareWithAttachments(app::Upload& upload, Job declared,
                                                   const std::filesystem::path& workspace);

}  // namespace testscope::cli
