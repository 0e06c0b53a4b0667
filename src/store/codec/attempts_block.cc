#include "store/codec/attempts_block.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "store/codec/block.h"
#include "store/codec/columns.h"

namespace testscope::store {
namespace {

// This version starts with the failed attempts, so that they can be read without the others.
// Version 1 is only the block of columns.
constexpr char kSplitAttemptsVersion = 2;

// The flags of an attempt. Its verdict is below these bits, and its number is above them.
constexpr uint64_t kVerdictMask = 3, kHasFailureFlag = 4, kHasStartFlag = 8;
constexpr int kAttemptNumberShift = 4;

bool IsFailedAttempt(const Attempt& attempt) { return attempt.verdict >= Verdict::kFlaky; }

// Returns the end of `attempt`, which predicts the start of the next one, or `fallback` if it has
// no start time.
int64_t GetAttemptEndMillis(const Attempt& attempt, int64_t fallback) {
  if (!attempt.start) return fallback;
  return static_cast<int64_t>(static_cast<uint64_t>(ToEpochMillis(*attempt.start)) +
                              attempt.duration.count());
}

std::string EncodeFailedAttemptList(const std::vector<Attempt>& attempts, CompressionGoal goal) {
  ColumnWriter writer;
  writer.WriteVarint(std::ranges::count_if(attempts, IsFailedAttempt));
  for (int64_t previous = 0; const Attempt& attempt : attempts) {
    if (!IsFailedAttempt(attempt)) continue;
    writer.WriteDelta(ToUnderlying(attempt.fingerprint),
                      std::exchange(previous, ToUnderlying(attempt.fingerprint)));
    writer.WriteVarint(ToUnderlying(attempt.failure));
    if (attempt.failure != FailureId{}) writer.WriteString(attempt.headline);
  }
  return CompressBlock(writer.bytes(), goal);
}

Result<std::vector<FailedAttempt>> DecodeFailedAttemptList(std::string_view block) {
  const std::string payload = TRY(DecompressBlock(block));
  ColumnReader reader(payload);
  std::vector<FailedAttempt> attempts(reader.ReadCount());
  for (int64_t fingerprint = 0; FailedAttempt& attempt : attempts) {
    fingerprint = reader.ReadDelta(fingerprint);
    attempt.fingerprint = static_cast<FingerprintId>(fingerprint);
    attempt.failure_hash = static_cast<int64_t>(reader.ReadVarint());
    if (attempt.failure_hash != 0) attempt.headline = reader.ReadString();
  }
  TRY(reader.CheckFullyRead("failed attempts"));
  return attempts;
}

// Omits the failures that EncodeFailedAttemptList writes. A skip reason is a failure too.
std::string EncodeAttemptColumns(const std::vector<Attempt>& attempts, CompressionGoal goal) {
  const auto has_failure = [](const Attempt& attempt) {
    return attempt.failure != FailureId{} && !IsFailedAttempt(attempt);
  };
  ColumnWriter writer;
  writer.WriteVarint(attempts.size());
  for (int64_t previous = 0; const Attempt& attempt : attempts) {
    writer.WriteDelta(ToUnderlying(attempt.fingerprint),
                      std::exchange(previous, ToUnderlying(attempt.fingerprint)));
  }
  for (const Attempt& attempt : attempts) {
    writer.WriteVarint(
        uint64_t{attempt.number} << kAttemptNumberShift | (attempt.start ? kHasStartFlag : 0) |
        (has_failure(attempt) ? kHasFailureFlag : 0) | ToUnderlying(attempt.verdict));
  }
  for (const Attempt& attempt : attempts) writer.WriteVarint(attempt.duration.count());
  for (int64_t expected_start = 0; const Attempt& attempt : attempts) {
    if (attempt.start) writer.WriteDelta(ToEpochMillis(*attempt.start), expected_start);
    expected_start = GetAttemptEndMillis(attempt, expected_start);
  }
  for (uint64_t previous = 0; const Attempt& attempt : attempts) {
    writer.WriteVarint(attempt.parent_span_id ^ std::exchange(previous, attempt.parent_span_id));
  }
  for (const Attempt& attempt : attempts) writer.WriteVarint(attempt.span_id);
  for (const Attempt& attempt : attempts) {
    if (!has_failure(attempt)) continue;
    writer.WriteVarint(ToUnderlying(attempt.failure));
    writer.WriteString(attempt.headline);
  }
  return CompressBlock(writer.bytes(), goal);
}

struct SplitAttemptBlocks {
  std::string_view failed_attempts, columns;
};

// Returns nullopt if `block` has another version, or ends within its failed attempts.
std::optional<SplitAttemptBlocks> FindSplitAttemptBlocks(std::string_view block) {
  if (!block.starts_with(kSplitAttemptsVersion)) return std::nullopt;
  ColumnReader reader(block.substr(1));
  const std::string_view failed_attempts = reader.ReadString();
  if (!reader.valid()) return std::nullopt;
  return SplitAttemptBlocks{failed_attempts, reader.remaining()};
}

// The lowest bits of a varint are in its first byte, which follows a byte below 0x80.
size_t CountAttemptsWithStart(std::string_view flag_column) {
  if (flag_column.empty()) return 0;
  const auto* bytes = reinterpret_cast<const uint8_t*>(flag_column.data());
  size_t count = (bytes[0] & kHasStartFlag) != 0 ? 1 : 0;
  for (size_t i = 1; i < flag_column.size(); ++i)
    count += (bytes[i - 1] < 0x80 ? 1 : 0) & ((bytes[i] & kHasStartFlag) != 0 ? 1 : 0);
  return count;
}

// Has a reader for each column, so that an attempt is decoded in one step.
struct AttemptColumnReaders {
  explicit AttemptColumnReaders(std::string_view payload) : failures(payload) {
    attempt_count = failures.ReadCount();
    const auto take_column = [&](size_t value_count) {
      const ColumnReader column = failures;
      failures.SkipVarints(value_count);
      return column;
    };
    fingerprints = take_column(attempt_count);
    flags = take_column(attempt_count);
    const std::string_view flag_bytes = flags.remaining();
    const size_t start_count = CountAttemptsWithStart(
        flag_bytes.substr(0, flag_bytes.size() - failures.remaining().size()));
    durations = take_column(attempt_count);
    starts = take_column(start_count);
    parent_span_ids = take_column(attempt_count);
    span_ids = take_column(attempt_count);
  }

  bool valid() const {
    return fingerprints.valid() && flags.valid() && durations.valid() && starts.valid() &&
           parent_span_ids.valid() && span_ids.valid() && failures.valid();
  }

  size_t attempt_count = 0;
  ColumnReader fingerprints, flags, durations, starts, parent_span_ids, span_ids, failures;
};

// Calls `reserve(attempt_count)`, and then `visit(attempt, headline)` for each attempt of `block`.
// The `headline` member of `attempt` is empty.
Status VisitAttempts(std::string_view block, const auto& reserve, const auto& visit) {
  const std::optional<SplitAttemptBlocks> split_blocks = FindSplitAttemptBlocks(block);
  std::vector<FailedAttempt> failed_attempts;
  if (split_blocks) failed_attempts = TRY(DecodeFailedAttemptList(split_blocks->failed_attempts));
  const std::string payload = TRY(DecompressBlock(split_blocks ? split_blocks->columns : block));
  AttemptColumnReaders columns(payload);
  reserve(columns.attempt_count);
  auto next_failed = failed_attempts.begin();
  int64_t fingerprint = 0, expected_start = 0;
  Attempt attempt;
  for (size_t index = 0; index < columns.attempt_count; ++index) {
    fingerprint = columns.fingerprints.ReadDelta(fingerprint);
    attempt.fingerprint = static_cast<FingerprintId>(fingerprint);
    const uint64_t flags = columns.flags.ReadVarint();
    attempt.verdict = static_cast<Verdict>(flags & kVerdictMask);
    attempt.number = flags >> kAttemptNumberShift;
    attempt.duration = Millis(columns.durations.ReadVarint());
    attempt.start.reset();
    if ((flags & kHasStartFlag) != 0)
      attempt.start = FromEpochMillis(columns.starts.ReadDelta(expected_start));
    expected_start = GetAttemptEndMillis(attempt, expected_start);
    attempt.parent_span_id ^= columns.parent_span_ids.ReadVarint();
    attempt.span_id = columns.span_ids.ReadVarint();
    attempt.failure = {};
    std::string_view headline;
    if ((flags & kHasFailureFlag) != 0) {
      attempt.failure = static_cast<FailureId>(columns.failures.ReadVarint());
      headline = columns.failures.ReadString();
    }
    if (split_blocks && IsFailedAttempt(attempt)) {
      if (!columns.failures.CheckCondition(next_failed != failed_attempts.end() &&
                                           next_failed->fingerprint == attempt.fingerprint))
        break;
      attempt.failure = FailureId{next_failed->failure_hash};
      headline = next_failed++->headline;
    }
    visit(std::as_const(attempt), headline);
  }
  columns.failures.CheckCondition(columns.valid() && next_failed == failed_attempts.end());
  return columns.failures.CheckFullyRead("attempts");
}

void AppendDecodedAttempt(const Attempt& attempt, std::string_view headline,
                          std::vector<Attempt>& attempts) {
  attempts.emplace_back(attempt.fingerprint, attempt.verdict, attempt.number, attempt.start,
                        attempt.duration, attempt.span_id, attempt.parent_span_id, attempt.failure);
  if (!headline.empty()) attempts.back().headline = headline;
}

}  // namespace

std::string EncodeAttempts(const std::vector<Attempt>& attempts, CompressionGoal goal) {
  ColumnWriter writer;
  writer.WriteByte(kSplitAttemptsVersion);
  writer.WriteString(EncodeFailedAttemptList(attempts, goal));
  return writer.bytes() + EncodeAttemptColumns(attempts, goal);
}

Result<std::vector<Attempt>> DecodeAttempts(std::string_view block) {
  std::vector<Attempt> attempts;
  TRY(VisitAttempts(
      block, [&](size_t attempt_count) { attempts.reserve(attempt_count); },
      [&](const Attempt& attempt, std::string_view headline) {
        AppendDecodedAttempt(attempt, headline, attempts);
      }));
  return attempts;
}

Result<SelectedAttempts> DecodeSelectedAttempts(std::string_view block,
                                                const FingerprintFilter& filter) {
  SelectedAttempts selected;
  uint32_t index = 0;
  TRY(VisitAttempts(
      block, [](size_t) {},
      [&](const Attempt& attempt, std::string_view headline) {
        if (filter(attempt.fingerprint)) {
          AppendDecodedAttempt(attempt, headline, selected.attempts);
          selected.indexes.push_back(index);
        }
        ++index;
      }));
  return selected;
}

bool ContainsFailedAttempts(std::string_view prefix) {
  return FindSplitAttemptBlocks(prefix).has_value();
}

Result<std::vector<FailedAttempt>> DecodeFailedAttempts(std::string_view block) {
  if (const auto split_blocks = FindSplitAttemptBlocks(block))
    return DecodeFailedAttemptList(split_blocks->failed_attempts);
  // This reads only three columns, which is several times faster than VisitAttempts.
  const std::string payload = TRY(DecompressBlock(block));
  AttemptColumnReaders columns(payload);
  std::vector<FailedAttempt> attempts;
  int64_t fingerprint = 0;
  for (size_t index = 0; index < columns.attempt_count; ++index) {
    fingerprint = columns.fingerprints.ReadDelta(fingerprint);
    const uint64_t flags = columns.flags.ReadVarint();
    if ((flags & (kHasFailureFlag | kVerdictMask)) < ToUnderlying(Verdict::kFlaky)) continue;
    FailedAttempt attempt{static_cast<FingerprintId>(fingerprint)};
    if ((flags & kHasFailureFlag) != 0) {
      attempt.failure_hash = static_cast<int64_t>(columns.failures.ReadVarint());
      attempt.headline = columns.failures.ReadString();
    }
    if (static_cast<Verdict>(flags & kVerdictMask) >= Verdict::kFlaky)
      attempts.push_back(std::move(attempt));
  }
  columns.failures.CheckCondition(columns.valid());
  TRY(columns.failures.CheckFullyRead("attempts"));
  return attempts;
}

}  // namespace testscope::store
