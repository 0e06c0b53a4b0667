#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/error.h"

namespace testscope {

std::string CompressGzip(std::string_view bytes);

// Decompresses `gzip`. Fails with kTooLarge as soon as the output exceeds `max_bytes`.
Result<std::string> DecompressGzip(std::string_view gzip, size_t max_bytes);

// Like DecompressGzip, for a stream with a zlib header.
Result<std::string> DecompressZlib(std::string_view stream, size_t max_bytes);

enum class CompressionGoal : bool {
  kSize,
  kSpeed,  // For data that is soon rewritten. It takes half the time and more space.
};

// Returns one zstd frame that includes the content size and a checksum.
std::string CompressZstd(std::string_view bytes, CompressionGoal goal = CompressionGoal::kSize);
// Also accepts several frames, and frames without a content size.
Result<std::string> DecompressZstd(std::string_view frame, size_t max_bytes);

}  // namespace testscope
