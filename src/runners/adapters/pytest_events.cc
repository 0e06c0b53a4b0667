#include "runners/adapters/pytest_events.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "formats/executions.h"
#include "formats/failure_message.h"
#include "formats/json_lines.h"
#include "formats/junit/junit_names.h"

namespace testscope::runners {
namespace {

constexpr int kPytestUsageErrorCode = 4;

RunnerTest MakePytestTest(std::string_view node_id) {
  return {.name = std::string(node_id), .display_name = std::string(node_id)};
}

// Returns the name that `node_id` gets through --junitxml.
TestName MakePytestTestName(std::string_view node_id, const std::string& class_prefix) {
  const size_t path_size = std::min(node_id.find("::"), node_id.size());
  const size_t parameters_offset = std::min(node_id.find('[', path_size), node_id.size());
  const size_t title_separator = node_id.substr(0, parameters_offset).rfind("::");
  std::string module(node_id.substr(0, path_size));
  if (module.ends_with(".py")) module.resize(module.size() - 3);
  std::ranges::replace(module, '/', '.');
  const formats::JunitScope scope{.dialect = formats::JunitDialect::kPytest, .suite = "pytest"};
  if (title_separator == std::string_view::npos)
    return formats::JunitNameBuilder(scope).BuildName(class_prefix, module, "", false);
  const std::string classes(node_id.substr(path_size, title_separator - path_size));
  const std::string class_name = class_prefix + (class_prefix.empty() ? "" : ".") + module +
                                 absl::StrReplaceAll(classes, {{"::", "."}});
  return formats::JunitNameBuilder(scope).BuildName(class_name, node_id.substr(title_separator + 2),
                                                    "", false);
}

class PytestEventReader {
 public:
  Status ReadEvent(JsonNode event) {
    const std::string_view kind = event["event"].text();
    if (kind == "attempt") return ReadAttempt(event);
    if (kind == "collector") return ReadCollector(event);
    if (kind == "start") running_test_ = event["id"].text();
    if (kind == "worker_crash") has_crashed_worker_ = true;
    if (kind == "session") ReadSession(event);
    if (kind == "finish") exit_code_ = static_cast<int>(event["exit_code"].number().value_or(-1));
    if (kind == "error") {
      job_.errors.push_back({.message = std::string(event["message"].text()),
                             .stack = std::string(event["stack"].text())});
    }
    if (kind == "collected") {
      auto& tests = events_.collected_tests.emplace();
      for (const JsonNode id : event["tests"].items()) tests.push_back(MakePytestTest(id.text()));
    }
    return {};
  }

  Result<PytestEvents> Finish(const ExitStatus& status) && {
    ProcessResults& results = events_.results;
    if (!exit_code_ && !running_test_.empty()) {
      Execution execution;
      formats::AddFailure({.message = Format("pytest {} during the test", status.ToString())},
                          execution);
      TRY(AddResult(running_test_, "", false, std::move(execution)));
    } else if (status.signal != 0 || status.code != exit_code_) {
      job_.errors.push_back({.message = Format("pytest {} outside any test", status.ToString())});
    }
    // Any worker can have taken over the tests that would have followed those of the crashed one.
    if (has_crashed_worker_) {
      for (TestResult& result : results.tests) result.worker.clear();
    }
    results.has_build_error |= !events_.collected_tests || exit_code_ == kPytestUsageErrorCode;
    if (events_.collected_tests) {
      auto& unexecuted_tests = results.unexecuted_tests.emplace();
      for (const RunnerTest& test : *events_.collected_tests) {
        if (!last_attempts_.contains(test.name)) unexecuted_tests.push_back(test);
      }
    }
    formats::SelectFailureMessages(job_.executions);
    results.reports.push_back({.format = "pytest", .job = std::move(job_)});
    return std::move(events_);
  }

 private:
  void ReadSession(JsonNode event) {
    class_prefix_ = event["class_prefix"].text();
    events_.session = {.root_directory = std::string(event["root"].text()),
                       .has_workers = event["has_workers"].is_true(),
                       .is_shuffled = event["is_shuffled"].is_true()};
    for (const JsonNode path : event["paths"].items())
      events_.session.paths.emplace_back(path.text());
  }

  // Reads a file or class that was skipped or could not be collected.
  Status ReadCollector(JsonNode event) {
    const std::string_view id = event["id"].text();
    Execution execution{.name = MakePytestTestName(id, class_prefix_)};
    if (event["outcome"].text() == "skipped") {
      formats::MarkSkipped("collection skipped", execution);
    } else {
      const std::string stack(event["stack"].text());
      formats::AddFailure({.message = "collection failure", .stack = stack}, execution);
      job_.errors.push_back(
          {.message = Format("{}: {}", id, formats::FindErrorLine(stack)), .stack = stack});
      events_.results.has_build_error = true;
    }
    return formats::AddExecution(std::move(execution), job_);
  }

  Status ReadAttempt(JsonNode event) {
    running_test_.clear();
    Execution execution{
        .verdict = TRY(formats::RequireVerdict(event["outcome"].text())),
        .duration = FromSeconds(event["duration"].number().value_or(0)).value_or(Millis()),
        .output = std::string(event["output"].text())};
    if (const double start = event["start"].number().value_or(0); start > 0)
      execution.start = FromEpochMillis(std::llround(start * 1000));
    if (execution.verdict == Verdict::kSkipped) {
      formats::MarkSkipped(event["message"].text(), execution);
    } else if (execution.verdict == Verdict::kFailed) {
      execution.failure = Failure{.message = std::string(event["message"].text()),
                                  .stack = std::string(event["stack"].text())};
    }
    for (const JsonNode property : event["properties"].items()) {
      const std::vector<JsonNode> pair = property.items();
      if (pair.size() != 2) continue;
      if (pair[0].text() == "attachment") {
        formats::AddArtifact({.path = std::string(pair[1].text())}, execution);
      } else {
        formats::AddLabel(pair[0].text(), pair[1].text(), execution);
      }
    }
    return AddResult(event["id"].text(), event["worker"].text(), event["is_retry"].is_true(),
                     std::move(execution));
  }

  Status AddResult(std::string_view id, std::string_view worker, bool is_retry,
                   Execution execution) {
    uint32_t& last_attempt = last_attempts_[std::string(id)];
    execution.attempt = last_attempt = is_retry ? last_attempt + 1 : 1;
    execution.name = MakePytestTestName(id, class_prefix_);
    events_.results.tests.push_back(
        {MakePytestTest(id), 0, job_.executions.size(), std::string(worker)});
    return formats::AddExecution(std::move(execution), job_);
  }

  PytestEvents events_;
  Job job_;
  std::string class_prefix_;
  std::string running_test_;
  bool has_crashed_worker_ = false;
  std::optional<int> exit_code_;  // Set if pytest ended its session.
  absl::flat_hash_map<std::string, uint32_t> last_attempts_;
};

}  // namespace

Result<PytestEvents> ReadPytestEvents(std::string_view text, const ExitStatus& status) {
  PytestEventReader reader;
  // A crash can truncate the last line.
  TRY(formats::ReadJsonLines(text.substr(0, text.rfind('\n') + 1), "\"event\"",
                             [&](JsonNode event) { return reader.ReadEvent(event); }));
  return std::move(reader).Finish(status);
}

}  // namespace testscope::runners
