#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace testscope {

// Returns the digest of `bytes` as 64 lower-case hex digits.
std::string ComputeSha256Hex(std::string_view bytes);
std::string ComputeHmacSha256Hex(std::string_view key, std::string_view bytes);

// Compares `a` and `b` in constant time with respect to their contents.
bool AreSecretsEqual(std::string_view a, std::string_view b);

// Returns `byte_count` cryptographically secure random bytes, hex-encoded.
std::string GenerateRandomHex(size_t byte_count);

// These non-cryptographic hashes are stable across releases and machines. Do not use them for
// secrets.
uint64_t ComputeHash64(std::string_view bytes, uint64_t seed = 0);
std::pair<uint64_t, uint64_t> ComputeHash128(std::string_view bytes, uint64_t seed);
std::string ComputeHash128Hex(std::string_view bytes);

}  // namespace testscope
