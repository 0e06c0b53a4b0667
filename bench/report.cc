// Usage: bench_report STORE TESTS RUNS [COLUMN_DIRECTORY]
//
// Fills STORE, a data directory or a PostgreSQL URL, with 180 days of history that ends one hour
// ago. It also writes the results to COLUMN_DIRECTORY as the raw arrays "failed" (8 bits) and "ms"
// (32 bits), ordered by run.
//
// Only the first run goes through ingest. The others and their jobs are written directly in the
// same format, so that 100 million results take seconds.

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <print>
#include <random>
#include <string>
#include <vector>

#include "app/core/application.h"
#include "app/triage/codeowners.h"
#include "base/format.h"
#include "store/tables/failures.h"
#include "store/tables/job_rows.h"
#include "store/tables/runs.h"

namespace testscope {
namespace {

using std::chrono::days;
using std::chrono::minutes;

// Generates synthetic history. Of the runs, 40% are pull requests and 2% repeat a commit. Of the
// tests, 2% are flaky, 0.5% are skipped, 1% become slower, and some fail for five consecutive runs.
// In one run, all executed tests fail.
class HistoryGenerator {
 public:
  HistoryGenerator(uint32_t test_count, int64_t run_count)
      : run_count_(run_count), end_time_(Now() - minutes(60)) {
    for (uint32_t test = 0; test < test_count; ++test)
      typical_duration_ms_.push_back(std::exp(test % 97 / 12.0));
  }

  static TestName MakeTestName(size_t test) {
    return {.file_path = Format("tests/area{}/file{}.py", test / 20 % 20, test / 20),
            .suite = Format("Suite{}", test / 20),
            .title = Format("handles case {}", test)};
  }

  Run MakeRun(int64_t run_index) const {
    Run run{.cycle = std::string(kDefaultName),
            .source = {.provider = "other",
                       .ci_run_id = std::to_string(run_index),
                       .attempt = 1,
                       .commit = Format("{:040x}", run_index + (run_index % 50 == 1 ? 0 : 1)),
                       .branch = "main"},
            .start = end_time_ - Millis(days(179)) * (run_count_ - 1 - run_index) / run_count_,
            .wall_time = minutes(10) + Millis(run_index * 7919 % 60'000)};
    if (run_index % 5 >= 3) {
      run.source.branch = Format("feature/{}", run_index / 5);
      run.source.base_branch = "main";
      run.source.pull_request = run_index / 5 + 1;
    }
    run.ci_time = run.wall_time;
    run.updated_at = run.start + run.wall_time;
    run.stages = {{"test", run.wall_time}};
    return run;
  }

  void GenerateResults(int64_t run_index, Results& results) {
    const size_t test_count = typical_duration_ms_.size();
    results.verdict.assign(test_count, Verdict::kPassed);
    results.duration_ms.resize(test_count);
    results.failure_details.clear();
    const size_t broken_test_stride = 4001,
                 broken_test_offset =
                     run_index / 20 * 7919 % std::min(broken_test_stride, test_count);
    for (size_t test = 0; test < test_count; ++test) {
      const uint32_t random_value = random_();
      double duration_ms = typical_duration_ms_[test] * (0.8 + random_value % 400 / 1000.0);
      if (random_value >> 24 == 0) duration_ms *= 4;
      if (test % 100 == 90 && run_index * 4 > run_count_ * 3) duration_ms *= 2;
      results.duration_ms[test] = static_cast<uint32_t>(duration_ms);
      if (test % 200 == 23) {
        results.verdict[test] = Verdict::kSkipped;
      } else if (run_index == run_count_ / 3) {
        AddFailure(results, test, Verdict::kFailed, "the database is down");
      } else if (run_index % 20 >= 15 && test % broken_test_stride == broken_test_offset) {
        AddFailure(results, test, Verdict::kFailed, Format("case {} gave a wrong total", test));
      } else if (test % 50 == 7 && random_() % 50 == 0) {
        AddFailure(results, test, random_() % 20 == 0 ? Verdict::kFailed : Verdict::kFlaky,
                   Format("timed out after {} ms", random_() % 5000));
      }
    }
  }

 private:
  static void AddFailure(Results& results, uint32_t test, Verdict verdict, std::string message) {
    results.verdict[test] = verdict;
    results.failure_details.push_back(
        {test, 1, Millis(results.duration_ms[test]), std::move(message)});
  }

  int64_t run_count_;
  Instant end_time_;
  std::vector<double> typical_duration_ms_;
  std::mt19937 random_{1};
};

class ColumnFiles {
 public:
  explicit ColumnFiles(const std::filesystem::path& directory) {
    if (directory.empty()) return;
    failed_file_.open(directory / "failed");
    duration_file_.open(directory / "ms");
  }

  void Add(const Results& results) {
    if (!duration_file_.is_open()) return;
    std::string failed_flags(results.verdict.size(), 0);
    for (const FailureDetails& details : results.failure_details) {
      failed_flags[details.index] = results.verdict[details.index] == Verdict::kFailed ? 1 : 0;
    }
    failed_file_ << failed_flags;
    duration_file_.write(reinterpret_cast<const char*>(results.duration_ms.data()),
                         std::ssize(results.duration_ms) * 4);
  }

 private:
  std::ofstream failed_file_, duration_file_;
};

Status IngestFirstRun(app::Application& service, const Run& run, Results& results) {
  Job job{.details = {.source = run.source}, .start = run.start, .duration = run.wall_time};
  for (size_t test = 0; test < results.verdict.size(); ++test) {
    job.executions.push_back({.name = HistoryGenerator::MakeTestName(test),
                              .verdict = results.verdict[test],
                              .duration = Millis(results.duration_ms[test])});
  }
  TRY(service.result_writer().SubmitJob(std::move(job)));
  const auto view = TRY(service.projects().OpenView(""));
  for (uint32_t test = 0; test < results.verdict.size(); ++test) {
    results.fingerprint.push_back(FingerprintId{test + 1});
    if (view->catalog().fingerprint(results.fingerprint[test]).name.title !=
        HistoryGenerator::MakeTestName(test).title) {
      return InvalidInput("ingest did not number the tests in order");
    }
  }
  return {};
}

// Stores the one job of `run`, with the attempts that give `results`.
Status WriteRunJob(store::Connection& db, ProjectId project, const Run& run,
                   const Results& results) {
  store::StoredJob job{.project = project,
                       .run = run.id,
                       .header = {.job = {.details = {.project = std::string(kDefaultName),
                                                      .cycle = run.cycle,
                                                      .source = run.source,
                                                      .stage = "test"},
                                          .start = run.start,
                                          .duration = run.wall_time},
                                  .ci_time = run.ci_time},
                       .content_hash = run.source.ci_run_id};
  job.attempts.reserve(results.size() + results.failure_details.size());
  store::FailureBlocks failures;
  auto details = results.failure_details.begin();
  for (size_t index = 0; index < results.size(); ++index) {
    store::Attempt attempt{.fingerprint = results.fingerprint[index],
                           .verdict = results.verdict[index],
                           .duration = Millis(results.duration_ms[index])};
    if (details != results.failure_details.end() && details->index == index) {
      const std::string& message = details++->message;
      store::Attempt& failed_attempt = job.attempts.emplace_back(attempt);
      failed_attempt.verdict = Verdict::kFailed;
      failed_attempt.failure = failures.Add({.message = message});
      failed_attempt.headline = message;
      if (attempt.verdict == Verdict::kFailed) continue;
      attempt.verdict = Verdict::kPassed;
      attempt.number = 2;
    }
    job.attempts.push_back(std::move(attempt));
  }
  TRY(failures.Write(db, project));
  return store::InsertJobRow(db, job, {}, /*position=*/0);
}

Status FillStore(const std::vector<std::string>& arguments) {
  if (arguments.size() < 3)
    return InvalidInput("usage: bench_report STORE TESTS RUNS [COLUMN_DIRECTORY]");
  const std::string& store_location = arguments[0];
  const auto service = TRY(app::Application::Open(
      store_location.contains("://") ? store::Location{.database_url = store_location}
                                     : store::Location{store_location}));
  const int64_t run_count = std::stoll(arguments[2]);
  HistoryGenerator generator(std::stoul(arguments[1]), run_count);
  ColumnFiles columns(arguments.size() > 3 ? arguments[3] : "");
  Results results;
  generator.GenerateResults(0, results);
  columns.Add(results);
  TRY(IngestFirstRun(*service, generator.MakeRun(0), results));

  std::string codeowners;
  for (int area = 0; area < 20; ++area) codeowners += Format("area{0}/ @team{0}\n", area);
  TRY(app::SetCodeowners(service->database(), service->projects(), kDefaultName, codeowners));
  // Runs are written in batches because PostgreSQL slows down with each update of the same row in a
  // transaction.
  constexpr int64_t kRunsPerTransaction = 100;
  int64_t run_index = 1;
  const auto write_batch = [&](store::Connection& db) -> Status {
    store::Project project = TRY(store::EnsureProject(db, kDefaultName));
    project.revision = TRY(store::IncrementProjectRevision(db, project.id));
    for (const int64_t end = std::min(run_index + kRunsPerTransaction, run_count); run_index < end;
         ++run_index) {
      generator.GenerateResults(run_index, results);
      columns.Add(results);
      Run run = generator.MakeRun(run_index);
      run.id = TRY(store::EnsureRun(db, project.id, {run.source.ci_run_id, ""}, 1));
      run.counts = CountVerdicts(results);
      run.status = run.counts.failed > 0 ? RunStatus::kFailed : RunStatus::kPassed;
      TRY(store::SaveRun(db, project, run, results, std::nullopt));
      TRY(WriteRunJob(db, project.id, run, results));
    }
    return {};
  };
  while (run_index < run_count) TRY(service->database().Write(write_batch));
  return {};
}

}  // namespace
}  // namespace testscope

int main(int argc, char** argv) {
  const testscope::Status status = testscope::FillStore({argv + 1, argv + argc});
  if (!status) std::println(stderr, "{}", status.error().message);
  return status ? 0 : 1;
}
