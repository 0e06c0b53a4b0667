#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace testscope::store {

// Encodes `value` in the protobuf wire format, so that fields can be added without a migration.
// record.cc defines the field numbers and the supported types. Decoding is safe for arbitrary
// input, and fails with kCorrupt if the input is invalid.
template <class T>
std::string EncodeRecord(const T& value);

// If `max_item_bytes` is specified, a record whose list items need more memory fails with
// kTooLarge.
template <class T>
Result<T> DecodeRecord(std::string_view bytes, size_t max_item_bytes = SIZE_MAX);

}  // namespace testscope::store
