#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/compress.h"
#include "base/error.h"
#include "model/results.h"
#include "store/codec/record.h"
#include "store/codec/stored_job.h"

namespace testscope::store {

// A block consists of a version byte and a checksummed zstd frame; docs/storage.md describes the
// layouts. Decoding is safe for arbitrary input, and fails with kCorrupt if the input is invalid.
std::string CompressBlock(std::string_view payload, CompressionGoal goal = CompressionGoal::kSize);
// Returns the payload of `block`. If `max_bytes` is specified, a larger payload fails with
// kTooLarge.
Result<std::string> DecompressBlock(std::string_view block, size_t max_bytes = SIZE_MAX);

template <class T>
std::string EncodeRecordBlock(const T& value, CompressionGoal goal = CompressionGoal::kSize) {
  return CompressBlock(EncodeRecord(value), goal);
}

template <class T>
Result<T> DecodeRecordBlock(std::string_view block) {
  return DecodeRecord<T>(TRY(DecompressBlock(block)));
}

std::string EncodeResults(const Results& results, CompressionGoal goal = CompressionGoal::kSize);
// Decodes `block` into `out`, reusing its memory.
Status DecodeResults(std::string_view block, Results& out);

struct KnownTest {
  FingerprintId fingerprint{};
  Instant last_seen;

  bool operator==(const KnownTest&) const = default;
};

std::string EncodeKnownTests(const std::vector<KnownTest>& tests);
Result<std::vector<KnownTest>> DecodeKnownTests(std::string_view block);

}  // namespace testscope::store
