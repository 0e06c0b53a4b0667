#include "base/compress.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <array>
#include <memory>
#include <new>

namespace testscope {
namespace {

constexpr int kGzipWindowBits = MAX_WBITS + 16;

std::unexpected<Error> MakeSizeLimitError(size_t max_bytes) {
  return Fail(ErrorKind::kTooLarge, "the data is larger than {} bytes once decompressed",
              max_bytes);
}

std::unexpected<Error> MakeZstdError(std::string_view cause) {
  return InvalidInput("the zstd data is corrupt: {}", cause);
}

// Decompresses any number of frames, which need not state their content size.
Result<std::string> DecompressZstdStream(std::string_view frames, size_t max_bytes) {
  // This bounds the decoder's memory. HTTP senders must not exceed 8 MiB (RFC 9659).
  constexpr int kMaxWindowLog = 25;
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, kMaxWindowLog);
  ZSTD_inBuffer input{frames.data(), frames.size(), 0};
  std::string bytes;
  std::array<char, 64 << 10> chunk;
  for (;;) {
    ZSTD_outBuffer output{chunk.data(), chunk.size(), 0};
    const size_t result_code = ZSTD_decompressStream(context.get(), &output, &input);
    if (ZSTD_getErrorCode(result_code) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    if (ZSTD_isError(result_code)) return MakeZstdError(ZSTD_getErrorName(result_code));
    bytes.append(chunk.data(), output.pos);
    if (bytes.size() > max_bytes) return MakeSizeLimitError(max_bytes);
    if (input.pos < input.size) continue;
    if (result_code == 0) return bytes;
    if (output.pos < output.size) return MakeZstdError("unexpected end of input");
  }
}

Result<std::string> Inflate(std::string_view input, int window_bits, size_t max_bytes) {
  z_stream stream{};
  inflateInit2(&stream, window_bits);
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> stream_guard(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = input.size();
  std::string bytes;
  std::array<char, 64 << 10> chunk;
  for (;;) {
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = chunk.size();
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
      return InvalidInput("the {} data is corrupt: {}",
                          window_bits == kGzipWindowBits ? "gzip" : "zlib",
                          stream.msg ? stream.msg : "unexpected end of input");
    }
    bytes.append(chunk.data(), chunk.size() - stream.avail_out);
    if (bytes.size() > max_bytes) return MakeSizeLimitError(max_bytes);
    if (status != Z_STREAM_END) continue;
    if (stream.avail_in == 0) return bytes;
    inflateReset(&stream);  // Another gzip member follows.
  }
}

}  // namespace

std::string CompressGzip(std::string_view bytes) {
  z_stream stream{};
  deflateInit2(&stream, 4, Z_DEFLATED, kGzipWindowBits, 8, Z_DEFAULT_STRATEGY);
  std::string gzip(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(gzip.data());
  stream.avail_out = gzip.size();
  deflate(&stream, Z_FINISH);
  gzip.resize(stream.total_out);
  deflateEnd(&stream);
  return gzip;
}

Result<std::string> DecompressGzip(std::string_view gzip, size_t max_bytes) {
  return Inflate(gzip, kGzipWindowBits, max_bytes);
}

Result<std::string> DecompressZlib(std::string_view stream, size_t max_bytes) {
  return Inflate(stream, MAX_WBITS, max_bytes);
}

std::string CompressZstd(std::string_view bytes, CompressionGoal goal) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  // Levels below 1 skip building the Huffman table, which dominates the time for small inputs.
  const int level = goal == CompressionGoal::kSpeed || bytes.size() < 1024 ? -1 : 1;
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame;
  frame.resize_and_overwrite(ZSTD_compressBound(bytes.size()), [&](char* out, size_t capacity) {
    return ZSTD_compress2(context.get(), out, capacity, bytes.data(), bytes.size());
  });
  return frame;
}

Result<std::string> DecompressZstd(std::string_view frame, size_t max_bytes) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size >= ZSTD_CONTENTSIZE_ERROR ||
      ZSTD_findFrameCompressedSize(frame.data(), frame.size()) != frame.size()) {
    return DecompressZstdStream(frame, max_bytes);
  }
  if (size > max_bytes) return MakeSizeLimitError(max_bytes);
  std::string bytes;
  size_t result_code = 0;
  bytes.resize_and_overwrite(size, [&](char* out, size_t) {
    result_code = ZSTD_decompressDCtx(context.get(), out, size, frame.data(), frame.size());
    return ZSTD_isError(result_code) ? 0 : result_code;
  });
  if (ZSTD_isError(result_code)) return MakeZstdError(ZSTD_getErrorName(result_code));
  return bytes;
}

}  // namespace testscope
