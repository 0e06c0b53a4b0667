#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <ranges>
#include <string>
#include <vector>

#include "app/core/application.h"

namespace testscope::app {

inline constexpr Instant kFirstDay = FromEpochMillis(1'800'000'000'000);

// Parses `text` of the form "file/title" into a passing execution. The prefix '!' makes it failed,
// '~' flaky and '-' skipped. A '+' before that prefix makes it a retry.
inline Execution ParseExecution(std::string_view text) {
  Execution execution{.duration = Millis(10)};
  if (text.starts_with('+')) execution.attempt = 0;
  const size_t name_offset = text.find_first_not_of("+!~-");
  const std::string_view prefix = text.substr(0, name_offset);
  if (prefix.contains('!')) execution.verdict = Verdict::kFailed;
  if (prefix.contains('~')) execution.verdict = Verdict::kFlaky;
  if (prefix.contains('-')) execution.verdict = Verdict::kSkipped;
  const size_t slash_index = text.find('/');
  execution.name = {std::string(text.substr(name_offset, slash_index - name_offset)), "",
                    std::string(text.substr(slash_index + 1))};
  return execution;
}

// Returns a job on main in CI run `ci_run_number`, which starts that many hours after kFirstDay.
inline Job MakeJob(int ci_run_number, const std::vector<std::string>& attempts) {
  Job job{.details = {.source = {.provider = "github_actions",
                                 .ci_run_id = std::to_string(ci_run_number),
                                 .branch = "main"}},
          .start = kFirstDay + std::chrono::hours(ci_run_number),
          .duration = std::chrono::minutes(1)};
  for (const std::string& attempt : attempts) job.executions.push_back(ParseExecution(attempt));
  return job;
}

// Returns `job` with `count` additional passing tests whose names resemble no other test's.
inline Job AddFillerTests(Job job, int count) {
  for (int index = 0; index < count; ++index)
    job.executions.push_back(ParseExecution("pad/" + std::to_string(index)));
  return job;
}

class StoreTest : public testing::Test {
 protected:
  ingest::Receipt SubmitJob(Job job) {
    return service_->result_writer().SubmitJob(std::move(job)).value();
  }

  std::vector<testscope::Run> LoadRuns() {
    std::vector<testscope::Run> runs;
    const auto view = service_->projects().OpenView("").value();
    for (const testscope::Run* run : view->runs()) runs.push_back(*run);
    return runs;
  }

  std::unique_ptr<Application> service_ = Application::Open({}, [] { return kFirstDay; }).value();
};

}  // namespace testscope::app
