#include "store/codec/block.h"

#include <gtest/gtest.h>

#include <random>

#include "store/codec/attempts_block.h"
#include "store/codec/columns.h"
#include "store/codec/job_file.h"

namespace testscope::store {
namespace {

// Generates numbers of every magnitude, so that the tests cover every width of each encoding.
class RandomGenerator {
 public:
  explicit RandomGenerator(int seed) : engine_(seed) {}

  uint64_t GenerateBelow(uint64_t limit) { return engine_() % limit; }
  uint64_t GenerateBits(int max_bits) { return engine_() >> (63 - GenerateBelow(max_bits)); }
  Millis GenerateDuration() { return Millis(GenerateBits(32)); }
  std::string GenerateText() {
    return std::string(GenerateBelow(4), static_cast<char>(GenerateBelow(256)));
  }

 private:
  std::mt19937_64 engine_;
};

Results GenerateRandomResults(RandomGenerator& generator) {
  Results results;
  for (uint32_t id = 0, remaining = generator.GenerateBits(9); remaining > 0; --remaining) {
    const auto verdict = static_cast<Verdict>(generator.GenerateBelow(4));
    if (verdict >= Verdict::kFlaky) {
      results.failure_details.emplace_back(results.size(), 1 + generator.GenerateBelow(5),
                                           generator.GenerateDuration(), generator.GenerateText());
    }
    results.fingerprint.push_back(
        FingerprintId{id += generator.GenerateBelow(4) == 0 ? 1 + generator.GenerateBits(20) : 1});
    results.verdict.push_back(verdict);
    results.duration_ms.push_back(generator.GenerateBits(32));
  }
  return results;
}

TEST(Block, ResultsRoundTripIntoReusedMemory) {
  Results decoded;
  for (int seed = 0; seed < 300; ++seed) {
    RandomGenerator generator(seed);
    const Results results = GenerateRandomResults(generator);
    ASSERT_TRUE(DecodeResults(EncodeResults(results), decoded)) << seed;
    ASSERT_TRUE(decoded == results) << seed;
  }
}

std::vector<Attempt> GenerateRandomAttempts(RandomGenerator& generator) {
  std::vector<Attempt> attempts(generator.GenerateBits(8));
  for (Attempt& attempt : attempts) {
    attempt = {static_cast<FingerprintId>(generator.GenerateBits(32)),
               static_cast<Verdict>(generator.GenerateBelow(4)),
               static_cast<uint32_t>(generator.GenerateBits(32)),
               FromEpochMillis(generator.GenerateBits(48)),
               generator.GenerateDuration(),
               generator.GenerateBits(64),
               generator.GenerateBits(64),
               static_cast<FailureId>(generator.GenerateBits(64))};
    if (generator.GenerateBelow(3) == 0) attempt.start.reset();
    if (generator.GenerateBelow(3) == 0) attempt.failure = {};
    if (attempt.failure != FailureId{}) attempt.headline = generator.GenerateText();
  }
  return attempts;
}

std::vector<FailedAttempt> SelectFailedAttempts(const std::vector<Attempt>& attempts) {
  std::vector<FailedAttempt> failed_attempts;
  for (const Attempt& attempt : attempts) {
    if (attempt.verdict < Verdict::kFlaky) continue;
    failed_attempts.push_back(
        {attempt.fingerprint, ToUnderlying(attempt.failure), attempt.headline});
  }
  return failed_attempts;
}

TEST(Block, AttemptsRoundTripWhollyAndInParts) {
  for (int seed = 0; seed < 300; ++seed) {
    RandomGenerator generator(seed);
    const std::vector<Attempt> attempts = GenerateRandomAttempts(generator);
    const std::string block = EncodeAttempts(attempts);
    ASSERT_TRUE(DecodeAttempts(block) == attempts) << seed;
    ASSERT_TRUE(DecodeFailedAttempts(block) == SelectFailedAttempts(attempts)) << seed;

    const auto is_even = [](FingerprintId id) { return ToUnderlying(id) % 2 == 0; };
    SelectedAttempts expected;
    for (uint32_t index = 0; index < attempts.size(); ++index) {
      if (!is_even(attempts[index].fingerprint)) continue;
      expected.attempts.push_back(attempts[index]);
      expected.indexes.push_back(index);
    }
    const SelectedAttempts selected = DecodeSelectedAttempts(block, is_even).value();
    ASSERT_TRUE(selected.attempts == expected.attempts) << seed;
    ASSERT_EQ(selected.indexes, expected.indexes) << seed;
  }
}

TEST(Block, DamagedOrTruncatedAttemptsAreNeverMisread) {
  RandomGenerator generator(1);
  std::vector<Attempt> attempts;
  while (attempts.size() < 20) attempts = GenerateRandomAttempts(generator);
  const std::vector<FailedAttempt> failed_attempts = SelectFailedAttempts(attempts);
  const std::string block = EncodeAttempts(attempts);
  size_t sufficient_prefix_count = 0;
  for (size_t position = 0; position < block.size(); ++position) {
    const std::string prefix = block.substr(0, position);
    EXPECT_FALSE(DecodeAttempts(prefix)) << position;
    EXPECT_EQ(DecodeFailedAttempts(prefix) == failed_attempts, ContainsFailedAttempts(prefix));
    sufficient_prefix_count += ContainsFailedAttempts(prefix) ? 1 : 0;
    for (const char mask : {'\x01', '\x03', '\x10'}) {
      std::string corrupted = block;
      corrupted[position] = static_cast<char>(corrupted[position] ^ mask);
      EXPECT_TRUE(DecodeAttempts(corrupted).value_or(attempts) == attempts) << position;
      EXPECT_TRUE(DecodeFailedAttempts(corrupted).value_or(failed_attempts) == failed_attempts)
          << position;
    }
  }
  EXPECT_GT(sufficient_prefix_count, block.size() / 2);
}

TEST(Block, ReadsAttemptsOfVersion1) {
  ColumnWriter writer;
  // The count; fingerprints; flags; durations; one start; parent span ids; span ids.
  for (const uint64_t number : {3, 8, 0, 2, 0x1f, 0x21, 0x14, 5, 6, 0, 2000, 9, 0, 9, 7, 8, 0})
    writer.WriteVarint(number);
  writer.WriteVarint(11);
  writer.WriteString("no total");
  writer.WriteVarint(13);
  writer.WriteString("not on Linux");
  const std::string block = CompressBlock(writer.bytes());
  const std::vector<Attempt> expected = {
      {FingerprintId{4}, Verdict::kFailed, 1, FromEpochMillis(1000), Millis(5), 7, 9, FailureId{11},
       "no total"},
      {FingerprintId{4}, Verdict::kPassed, 2, std::nullopt, Millis(6), 8, 9},
      {FingerprintId{5}, Verdict::kSkipped, 1, std::nullopt, Millis(0), 0, 0, FailureId{13},
       "not on Linux"}};
  EXPECT_TRUE(DecodeAttempts(block) == expected);
  EXPECT_FALSE(ContainsFailedAttempts(block));
  EXPECT_TRUE(DecodeFailedAttempts(block) == SelectFailedAttempts(expected));
}

TEST(Block, KnownTestsRoundTrip) {
  for (int seed = 0; seed < 300; ++seed) {
    RandomGenerator generator(seed);
    std::vector<KnownTest> known_tests(generator.GenerateBits(7));
    for (KnownTest& test : known_tests) {
      test = {static_cast<FingerprintId>(generator.GenerateBits(32)),
              FromEpochMillis(generator.GenerateBits(48))};
    }
    ASSERT_TRUE(DecodeKnownTests(EncodeKnownTests(known_tests)) == known_tests) << seed;
  }
}

TEST(Block, CorruptByteIsDetectedOrHasNoEffect) {
  RandomGenerator generator(1);
  Results results;
  while (results.size() < 50) results = GenerateRandomResults(generator);
  const std::string block = EncodeResults(results);
  for (size_t position = 0; position < block.size(); ++position) {
    std::string corrupted = block;
    corrupted[position] ^= 0x10;
    Results decoded;
    const Status status = DecodeResults(corrupted, decoded);
    EXPECT_TRUE(status ? decoded == results : status.error().kind == ErrorKind::kCorrupt)
        << position;
    EXPECT_FALSE(DecodeResults(block.substr(0, position), decoded)) << position;
  }
}

TEST(JobFile, RoundTripsEveryField) {
  const Instant start_time = FromEpochMillis(1'800'000'000'000);
  const Failure failure{"Error", "boom", "at x"};
  const Execution execution{{"a.ts", "suite", "title", "hash", "n=1", "print", 2},
                            "os=linux",
                            Verdict::kSkipped,
                            0,
                            start_time,
                            Millis(5),
                            Failure{},
                            "out",
                            {{"owner", "@a"}, {}},
                            {{"shot", "image/png", "a.png", "key", 7}},
                            {{~uint64_t{0},
                              1,
                              "step",
                              StepKind::kOther,
                              StepStatus::kError,
                              start_time,
                              Millis(1),
                              {{"k", "v"}},
                              failure}},
                            8,
                            9};
  const Job job{{"project",
                 "cycle",
                 "browser=x",
                 {"gitlab_ci", "12", 2, "https://ci.example/12", "push", "abc", "def", "topic",
                  "main", 4, true},
                 "stage",
                 {1, 2},
                 "77",
                 "key",
                 SuiteScope::kFull},
                start_time,
                Millis(0),
                -9,
                true,
                "make test",
                {failure, {}},
                {execution, {}},
                {{"a.ts", {1, 2}, {3}}, {}}};
  EXPECT_TRUE(DecodeJob(EncodeJob(job)) == job);
  EXPECT_TRUE(DecodeJob(EncodeJob({})) == Job());
  EXPECT_EQ(DecodeJob("<xml/>").error().kind, ErrorKind::kInvalid);
}

}  // namespace
}  // namespace testscope::store
