#include "store/codec/block.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/compress.h"
#include "base/limits.h"
#include "store/codec/columns.h"

namespace testscope::store {
namespace {

constexpr char kBlockVersion = 1;
constexpr size_t kMaxPayloadBytes = 2 * limits::kMaxFileBytes;

// Writes ascending `ids` as (gap, length) pairs. A full suite usually consists of a few ranges.
void WriteIdRanges(const std::vector<FingerprintId>& ids, ColumnWriter& writer) {
  uint32_t next_id = 0;
  for (size_t begin = 0, end = 0; begin < ids.size(); begin = end) {
    while (end < ids.size() && ToUnderlying(ids[end]) - ToUnderlying(ids[begin]) == end - begin)
      ++end;
    writer.WriteVarint(ToUnderlying(ids[begin]) - next_id);
    writer.WriteVarint(end - begin);
    next_id = ToUnderlying(ids[end - 1]) + 1;
  }
}

void ReadIdRanges(ColumnReader& reader, std::vector<FingerprintId>& ids) {
  uint32_t next_id = 0;
  for (size_t read_count = 0; read_count < ids.size();) {
    next_id += reader.ReadVarint();
    const uint64_t length = reader.ReadVarint();
    if (!reader.CheckCondition(length > 0 && length <= ids.size() - read_count)) return;
    for (const size_t end = read_count + length; read_count < end; ++read_count)
      ids[read_count] = FingerprintId{next_id++};
  }
}

// Writes the lowest byte of every number, then the second byte, and so on. This layout compresses
// well and decodes without branches.
void WriteBytePlanes(const std::vector<uint32_t>& numbers, ColumnWriter& writer) {
  const uint32_t max_value = numbers.empty() ? 0 : std::ranges::max(numbers);
  const unsigned plane_count = (std::bit_width(max_value) + 7) / 8;
  writer.WriteVarint(plane_count);
  for (unsigned plane = 0; plane < plane_count; ++plane) {
    for (const uint32_t number : numbers) writer.WriteByte(number >> (8 * plane));
  }
}

void ReadBytePlanes(ColumnReader& reader, std::vector<uint32_t>& numbers) {
  const uint64_t plane_count = reader.ReadVarint();
  unsigned plane = 0;
  if (plane_count >= 2) {
    // Most blocks have two planes, which one pass combines.
    const std::string_view bytes = reader.ReadBytes(2 * numbers.size());
    const size_t count = bytes.size() / 2;
    uint32_t* number = numbers.data();
    for (size_t i = 0; i < count; ++i)
      number[i] = static_cast<uint8_t>(bytes[i]) | static_cast<uint8_t>(bytes[count + i]) << 8;
    plane = 2;
  } else {
    std::ranges::fill(numbers, 0);
  }
  for (; plane < plane_count && reader.CheckCondition(plane_count <= 4); ++plane) {
    uint32_t* number = numbers.data();
    for (const unsigned char byte : reader.ReadBytes(numbers.size()))
      *number++ |= uint32_t{byte} << (8 * plane);
  }
}

void ReadVerdicts(ColumnReader& reader, std::vector<Verdict>& verdicts) {
  const std::string_view bytes = reader.ReadBytes(verdicts.size());
  unsigned char combined_bits = 0;
  for (const unsigned char byte : bytes) combined_bits |= byte;
  if (reader.CheckCondition(combined_bits <= ToUnderlying(Verdict::kFailed)) && !bytes.empty()) {
    std::memcpy(verdicts.data(), bytes.data(), bytes.size());
  }
}

}  // namespace

std::string CompressBlock(std::string_view payload, CompressionGoal goal) {
  return kBlockVersion + CompressZstd(payload, goal);
}

Result<std::string> DecompressBlock(std::string_view block, size_t max_bytes) {
  if (!block.starts_with(kBlockVersion)) {
    return Fail(ErrorKind::kCorrupt, "a block is damaged or was written by a newer Testscope");
  }
  auto payload = DecompressZstd(block.substr(1), std::min(max_bytes, kMaxPayloadBytes));
  if (payload || (payload.error().kind == ErrorKind::kTooLarge && max_bytes < kMaxPayloadBytes)) {
    return payload;
  }
  payload.error().kind = ErrorKind::kCorrupt;
  return payload;
}

std::string EncodeResults(const Results& results, CompressionGoal goal) {
  ColumnWriter writer;
  writer.WriteVarint(results.size());
  WriteIdRanges(results.fingerprint, writer);
  for (const Verdict verdict : results.verdict) writer.WriteByte(ToUnderlying(verdict));
  WriteBytePlanes(results.duration_ms, writer);
  writer.WriteVarint(results.failure_details.size());
  for (const FailureDetails& details : results.failure_details) {
    writer.WriteVarint(details.index);
    writer.WriteVarint(details.failed_attempts);
    writer.WriteVarint(details.retry_time.count());
    writer.WriteString(details.message);
  }
  return CompressBlock(writer.bytes(), goal);
}

Status DecodeResults(std::string_view block, Results& out) {
  const std::string payload = TRY(DecompressBlock(block));
  ColumnReader reader(payload);
  const size_t count = reader.ReadCount();
  out.fingerprint.resize(count);
  out.verdict.resize(count);
  out.duration_ms.resize(count);
  ReadIdRanges(reader, out.fingerprint);
  ReadVerdicts(reader, out.verdict);
  ReadBytePlanes(reader, out.duration_ms);
  out.failure_details.resize(reader.ReadCount());
  for (FailureDetails& details : out.failure_details) {
    details.index = reader.ReadVarint();
    reader.CheckCondition(details.index < count);
    details.failed_attempts = reader.ReadVarint();
    details.retry_time = Millis(reader.ReadVarint());
    details.message = reader.ReadString();
  }
  return reader.CheckFullyRead("results");
}

std::string EncodeKnownTests(const std::vector<KnownTest>& tests) {
  ColumnWriter writer;
  writer.WriteVarint(tests.size());
  for (KnownTest previous; const KnownTest& test : tests) {
    writer.WriteDelta(ToUnderlying(test.fingerprint), ToUnderlying(previous.fingerprint));
    writer.WriteDelta(ToEpochMillis(test.last_seen), ToEpochMillis(previous.last_seen));
    previous = test;
  }
  return CompressBlock(writer.bytes());
}

Result<std::vector<KnownTest>> DecodeKnownTests(std::string_view block) {
  const std::string payload = TRY(DecompressBlock(block));
  ColumnReader reader(payload);
  std::vector<KnownTest> tests(reader.ReadCount());
  for (KnownTest previous; KnownTest& test : tests) {
    test.fingerprint =
        static_cast<FingerprintId>(reader.ReadDelta(ToUnderlying(previous.fingerprint)));
    test.last_seen = FromEpochMillis(reader.ReadDelta(ToEpochMillis(previous.last_seen)));
    previous = test;
  }
  TRY(reader.CheckFullyRead("known tests"));
  return tests;
}

}  // namespace testscope::store
