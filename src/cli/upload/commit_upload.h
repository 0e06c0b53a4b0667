#pragma once

#include "api/types/upload_receipt.h"
#include "cli/ci/checkout.h"
#include "cli/client/backend.h"

namespace testscope::cli {

// Makes `checkout` read what SendCommitMetadata needs for a job without a failure.
void PrefetchCommitMetadata(const Checkout& checkout, const Source& source);

// Sends the metadata of the commit of `source` and of its latest ancestors, after the job of
// `receipt` was recorded. Does nothing for a pull request, or if `checkout` lacks the commit.
Status SendCommitMetadata(Backend& backend, const Checkout& checkout, const Source& source,
                          const api::UploadReceipt& receipt);

}  // namespace testscope::cli
