#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "model/job.h"

namespace testscope::store {

// Encodes `job` in the versioned, compressed format that the CLI sends to a server and buffers for
// retries. Decoding is safe for arbitrary input.
std::string EncodeJob(const Job& job);
// Fails with kTooLarge if the decompressed data, or the memory for its list items, exceeds
// `max_bytes`.
Result<Job> DecodeJob(std::string_view bytes, size_t max_bytes = SIZE_MAX);

}  // namespace testscope::store
