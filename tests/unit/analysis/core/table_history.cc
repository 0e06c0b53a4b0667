#include "core/table_history.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>
#include <stdexcept>

#include "analysis/failures/signature.h"
#include "analysis/summary/build_report.h"
#include "base/format.h"
#include "base/hash.h"

namespace testscope::analysis {

Instant GetTimeDaysAgo(double days) {
  return kNow - Millis(std::llround(days * kSecondsPerDay * 1000));
}

TableHistory::TableHistory(std::initializer_list<RunRow> rows) {
  for (const RunRow& row : rows) AddRun(row);
}

FingerprintId TableHistory::GetColumnFingerprint(size_t column, const std::string& cycle) {
  static constexpr std::array kNames = {"alpha", "beta", "gamma", "delta"};
  std::vector<FingerprintId>& ids = columns_[cycle];
  while (ids.size() <= column) {
    const std::string title =
        ids.size() < kNames.size() ? kNames.at(ids.size()) : "t" + std::to_string(ids.size() + 1);
    ids.push_back(
        test_catalog.Add({cycle, {.file_path = "tests/" + title + ".py", .title = title}}));
  }
  return ids[column];
}

Run& TableHistory::AddRun(const RunRow& row) {
  static const RE2 kTokenPattern(R"(([-SPRF])(?:@(\d+))?(?::([^*#]*))?(?:#(\d+))?(?:\*(\d+))?)");
  Results& results = results_.emplace_back();
  std::vector<FailedAttempt>& attempts = failed_attempts_.emplace_back();
  std::istringstream tokens(row.verdicts);
  size_t column = 0;
  for (std::string token, verdict_code, duration_text, message, line, repeat_text;
       tokens >> token;) {
    if (!RE2::FullMatch(token, kTokenPattern, &verdict_code, &duration_text, &message, &line,
                        &repeat_text)) {
      throw std::invalid_argument(token);
    }
    std::ranges::replace(message, '_', ' ');
    for (int remaining = repeat_text.empty() ? 1 : std::stoi(repeat_text); remaining > 0;
         --remaining, ++column) {
      if (verdict_code == "-") continue;
      const auto verdict = static_cast<Verdict>(std::string_view("SPRF").find(verdict_code));
      const uint32_t duration = duration_text.empty() ? 100 : std::stoi(duration_text);
      if (verdict >= Verdict::kFlaky) {
        results.failure_details.push_back({static_cast<uint32_t>(results.size()), 1,
                                           Millis(verdict == Verdict::kFlaky ? duration : 0),
                                           message});
        const FingerprintId fingerprint = GetColumnFingerprint(column, row.cycle);
        const TestName& name = test_catalog.fingerprint(fingerprint).name;
        const std::string stack =
            Format("Traceback (most recent call last):\n  File \"{}\", line {}, in {}\n{}",
                   name.file_path, line.empty() ? "1" : line, name.title, message);
        attempts.push_back({fingerprint, static_cast<int64_t>(ComputeHash64(stack)), message});
        failures_[attempts.back().failure_hash] = {.message = message, .stack = stack};
      }
      results.fingerprint.push_back(GetColumnFingerprint(column, row.cycle));
      results.verdict.push_back(verdict);
      results.duration_ms.push_back(duration);
    }
  }

  const Counts counts = CountVerdicts(results);
  const Millis wall(std::llround(row.wall_seconds * 1000));
  runs_.push_back(
      {.id = RunId{std::ssize(results_)},
       .cycle = row.cycle,
       .environment = row.environment,
       .source = {.commit = row.commit.value_or("c" + std::to_string(results_.size())),
                  .branch = row.branch,
                  .base_branch = row.base_branch},
       .status = row.status.value_or(counts.failed > 0 ? RunStatus::kFailed : RunStatus::kPassed),
       .start = GetTimeDaysAgo(row.days_ago),
       .wall_time = wall,
       .ci_time = wall,
       .counts = counts,
       .stages = row.stages,
       .suite_scope = row.suite_scope,
       .coverage = row.coverage});
  run_pointers_.push_back(&runs_.back());
  return runs_.back();
}

void TableHistory::AddMark(std::string_view message, Cause cause, TestId test) {
  annotations.marks.push_back({.cycle = "api",
                               .signature = ComputeSignature(message),
                               .test = test,
                               .cause = cause,
                               .last_run = RunId{std::ssize(runs_)}});
}

void TableHistory::AddModeMark(size_t column, Cause cause) {
  const FailedAttempt& attempt = *std::ranges::find(
      failed_attempts_.back(), GetColumnFingerprint(column), &FailedAttempt::fingerprint);
  Mark mark{.cycle = "api", .signature = ComputeSignature(attempt.headline), .cause = cause};
  mark.example = {attempt.fingerprint, failures_.at(attempt.failure_hash), {mark.signature}};
  annotations.marks.push_back(std::move(mark));
}

Report TableHistory::AnalyzeRuns(Query query) {
  if (query.until == Instant()) query.until = kNow;
  if (query.from == Instant()) query.from = query.until - std::chrono::weeks(1);
  return BuildReport(MakeContext(*this, query, annotations, cache_).value()).value();
}

Status TableHistory::ReadResults(const Run& run, Results& out) const {
  ++read_count;
  out = results_[ToUnderlying(run.id) - 1];
  return {};
}

Result<std::vector<std::vector<FailedAttempt>>> TableHistory::ReadFailedAttempts(
    std::span<const Run* const> runs) const {
  attempt_read_count += std::ssize(runs);
  std::vector<std::vector<FailedAttempt>> attempts;
  for (const Run* run : runs) attempts.push_back(failed_attempts_[ToUnderlying(run->id) - 1]);
  return attempts;
}

Result<std::vector<Failure>> TableHistory::ReadFailures(std::span<const int64_t> hashes) const {
  failure_read_count += std::ssize(hashes);
  std::vector<Failure> failures;
  for (const int64_t hash : hashes) failures.push_back(hash == 0 ? Failure() : failures_.at(hash));
  return failures;
}

}  // namespace testscope::analysis
