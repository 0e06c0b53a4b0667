#include "store/tables/failed_attempts.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "base/format.h"
#include "base/hash.h"
#include "store/tables/job_rows.h"
#include "store/tables/jobs.h"

namespace testscope::store {
namespace {

constexpr ProjectId kFailedAttemptsProject{1};

std::vector<Attempt> GenerateRowAttempts(std::mt19937& random) {
  // A large row has more failures than the prefix that is read first.
  std::vector<Attempt> attempts(random() % 8 == 0 ? 400 : random() % 6);
  for (Attempt& attempt : attempts) {
    attempt = {.fingerprint = static_cast<FingerprintId>(1 + random() % 8),
               .verdict = static_cast<Verdict>(random() % 4),
               .number = static_cast<uint32_t>(random() % 4),
               .span_id = random()};
    if (random() % 4 == 0) continue;
    attempt.failure = static_cast<FailureId>(random() | 1);
    attempt.headline = ComputeHash128Hex(Format("{}", random()));
  }
  return attempts;
}

// Inserts up to three jobs. The rows of those with segments are interleaved.
Status InsertRandomJobs(Connection& db, RunId run, std::mt19937& random) {
  std::vector<StoredJob> heads;
  for (size_t remaining = random() % 4; remaining > 0; --remaining) {
    StoredJob job{.project = kFailedAttemptsProject, .run = run};
    if (random() % 2 == 0) {
      job.header.segments.emplace();
    } else {
      job.attempts = GenerateRowAttempts(random);
    }
    TRY(InsertJobRow(db, job, {}, /*position=*/0));
    if (job.header.segments) heads.push_back(job);
  }
  for (size_t remaining = heads.size() * 2; remaining > 0; --remaining) {
    StoredJob segment{.attempts = GenerateRowAttempts(random)};
    MarkAsSegment(heads[random() % heads.size()], segment);
    TRY(InsertJobRow(db, segment, {}, /*position=*/0));
  }
  return {};
}

TEST(PartialJobReads, AgreeWithWholeJobs) {
  const auto database = OpenDatabase({}).value();
  std::mt19937 random(1);
  std::vector<testscope::Run> runs(150);
  std::vector<const testscope::Run*> run_pointers;
  ASSERT_TRUE(database->Write([&](Connection& db) -> Status {
    for (testscope::Run& run : runs) {
      run_pointers.push_back(&run);
      run.id = RunId{std::ssize(run_pointers)};
      TRY(InsertRandomJobs(db, run.id, random));
    }
    return {};
  }));
  std::ranges::shuffle(run_pointers, random);
  const auto db = database->BeginRead().value();
  const auto attempts_by_run =
      ReadFailedAttempts(*db, kFailedAttemptsProject, run_pointers).value();
  const auto is_selected = [](FingerprintId id) { return ToUnderlying(id) % 3 == 0; };
  for (size_t index = 0; index < runs.size(); ++index) {
    const RunId run = run_pointers[index]->id;
    const auto selected_jobs = ReadRunJobs(*db, kFailedAttemptsProject, run, is_selected).value();
    auto selected_job = selected_jobs.begin();
    std::vector<FailedAttempt> expected;
    for (const StoredJob& job : ReadRunJobs(*db, kFailedAttemptsProject, run).value()) {
      size_t selected_count = 0;
      for (uint32_t position = 0; position < job.attempts.size(); ++position) {
        const Attempt& attempt = job.attempts[position];
        if (attempt.verdict >= Verdict::kFlaky)
          expected.push_back(
              {attempt.fingerprint, ToUnderlying(attempt.failure), attempt.headline});
        if (!is_selected(attempt.fingerprint)) continue;
        const AttemptLocation location =
            job.locations.empty() ? AttemptLocation{job.id, position} : job.locations[position];
        EXPECT_TRUE(selected_job->attempts.at(selected_count) == attempt);
        EXPECT_EQ(selected_job->locations.at(selected_count).row, location.row);
        EXPECT_EQ(selected_job->locations.at(selected_count++).index, location.index);
      }
      EXPECT_EQ(selected_job++->attempts.size(), selected_count);
    }
    EXPECT_TRUE(attempts_by_run[index] == expected) << ToUnderlying(run);
  }
}

}  // namespace
}  // namespace testscope::store
