#include "base/hash.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <sodium/randombytes.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <memory>

#include "base/text.h"

namespace testscope {
namespace {

template <size_t N>
std::string DigestToHex(const std::array<unsigned char, N>& digest) {
  return ToHex({reinterpret_cast<const char*>(digest.data()), N});
}

}  // namespace

std::string ComputeSha256Hex(std::string_view bytes) {
  // The algorithm and the context are cached, because creating either costs more than hashing a
  // test name.
  static const EVP_MD* const kSha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  thread_local const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(
      EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::array<unsigned char, 32> digest{};
  EVP_DigestInit_ex(context.get(), kSha256, nullptr);
  EVP_DigestUpdate(context.get(), bytes.data(), bytes.size());
  EVP_DigestFinal_ex(context.get(), digest.data(), nullptr);
  return DigestToHex(digest);
}

std::string ComputeHmacSha256Hex(std::string_view key, std::string_view bytes) {
  std::array<unsigned char, 32> digest{};
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data(), nullptr);
  return DigestToHex(digest);
}

bool AreSecretsEqual(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string GenerateRandomHex(size_t byte_count) {
  std::string random_bytes(byte_count, '\0');
  randombytes_buf(random_bytes.data(), random_bytes.size());
  return ToHex(random_bytes);
}

uint64_t ComputeHash64(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::pair<uint64_t, uint64_t> ComputeHash128(std::string_view bytes, uint64_t seed) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed);
  return {hash.low64, hash.high64};
}

std::string ComputeHash128Hex(std::string_view bytes) {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, XXH3_128bits(bytes.data(), bytes.size()));
  return DigestToHex(std::to_array(canonical.digest));
}

}  // namespace testscope
