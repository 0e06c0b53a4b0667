#pragma once

#include "api/types/upload_receipt.h"
#include "ingest/jobs/receipt.h"

namespace testscope::api {

UploadReceipt ToUploadReceipt(const ingest::Receipt& receipt);
ingest::Receipt FromUploadReceipt(const UploadReceipt& receipt);

}  // namespace testscope::api
