#pragma once

#include <protozero/varint.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace testscope::store {

// Writes the primitive encodings that columnar blocks consist of.
class ColumnWriter {
 public:
  void WriteVarint(uint64_t number) {
    if (number < 0x80) return WriteByte(number);
    std::array<char, protozero::max_varint_length> varint{};
    bytes_.append(varint.data(), protozero::add_varint_to_buffer(varint.data(), number));
  }
  // Writes `number` minus `base` as a zigzag varint, which is short if the two are close.
  void WriteDelta(int64_t number, int64_t base) {
    WriteVarint(
        protozero::encode_zigzag64(static_cast<int64_t>(static_cast<uint64_t>(number) - base)));
  }
  void WriteByte(uint8_t byte) { bytes_.push_back(static_cast<char>(byte)); }
  void WriteString(std::string_view text) {
    WriteVarint(text.size());
    bytes_.append(text);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// Reads the output of ColumnWriter. Reading past the end returns zeros and invalidates the reader.
class ColumnReader {
 public:
  ColumnReader() = default;
  explicit ColumnReader(std::string_view bytes) : remaining_(bytes) {}

  uint64_t ReadVarint() {
    const char* position = remaining_.data();
    try {
      const uint64_t number = protozero::decode_varint(&position, position + remaining_.size());
      remaining_.remove_prefix(position - remaining_.data());
      return number;
    } catch (const protozero::exception&) {
      CheckCondition(false);
      return 0;
    }
  }
  void SkipVarints(size_t count) {
    // Each varint ends with its only byte that has the high bit clear.
    constexpr size_t kChunkBytes = 64;
    const auto is_last_byte = [](char byte) { return static_cast<unsigned char>(byte) < 0x80; };
    while (count >= kChunkBytes && remaining_.size() >= kChunkBytes) {
      uint8_t ended_count = 0;
      for (size_t i = 0; i < kChunkBytes; ++i) ended_count += is_last_byte(remaining_.data()[i]);
      count -= ended_count;
      remaining_.remove_prefix(kChunkBytes);
    }
    for (; count > 0 && CheckCondition(!remaining_.empty()); remaining_.remove_prefix(1)) {
      count -= is_last_byte(remaining_.front());
    }
  }
  int64_t ReadDelta(int64_t base) {
    return static_cast<int64_t>(static_cast<uint64_t>(base) +
                                protozero::decode_zigzag64(ReadVarint()));
  }
  // Reads an item count. Each item takes at least one byte, so a count above the remaining size
  // invalidates the reader.
  size_t ReadCount() {
    const uint64_t count = ReadVarint();
    return CheckCondition(count <= remaining_.size()) ? count : 0;
  }
  // Returns the next `count` bytes. If fewer remain, it returns an empty view and invalidates the
  // reader.
  std::string_view ReadBytes(size_t count) {
    const std::string_view bytes =
        remaining_.substr(0, CheckCondition(count <= remaining_.size()) ? count : 0);
    remaining_.remove_prefix(bytes.size());
    return bytes;
  }
  std::string_view ReadString() { return ReadBytes(ReadVarint()); }

  bool CheckCondition(bool condition) {
    if (!condition) remaining_ = {};
    valid_ = valid_ && condition;
    return condition;
  }
  bool valid() const { return valid_; }
  bool done() const { return valid_ && remaining_.empty(); }
  // Returns an error that names `content_name` unless done() is true.
  Status CheckFullyRead(std::string_view content_name) const {
    if (done()) return {};
    return Fail(ErrorKind::kCorrupt, "cannot decode a stored block of {}", content_name);
  }
  std::string_view remaining() const { return remaining_; }

 private:
  std::string_view remaining_;
  bool valid_ = true;
};

}  // namespace testscope::store
