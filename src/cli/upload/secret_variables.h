#pragma once

#include "app/upload/upload.h"
#include "net/http/message.h"

namespace testscope::cli {

// Returns the values of this process's secret variables, and of those that the words of `command`
// assign, as in `env API_TOKEN=value pytest` or `sh -c 'API_TOKEN=value pytest'`.
Result<SecretValues> LoadSecretValues(std::span<const std::string> command = {});

// Masks the values of LoadSecretValues in the job, span files and attachments of `upload`, and in
// the form fields that accompany span files. `command` has the words of the job's command, if they
// are known.
Status MaskSecretVariables(app::PreparedUpload& upload, std::span<const std::string> command = {},
                           std::span<net::Field> span_fields = {});

}  // namespace testscope::cli
