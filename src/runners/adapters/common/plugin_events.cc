#include "runners/adapters/common/plugin_events.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "formats/executions.h"
#include "formats/failure_message.h"
#include "formats/json_lines.h"
#include "formats/naming.h"
#include "formats/times.h"

namespace testscope::runners {
namespace {

Failure ReadPluginFailure(JsonNode node) {
  if (node["text"]) return formats::ParseFailureText(ToCleanText(node["text"].ToText()));
  return {node["type"].ToText(), node["message"].ToText(), node["stack"].ToText()};
}

uint32_t ReadPluginNumber(JsonNode node, uint32_t default_value) {
  return static_cast<uint32_t>(std::clamp<double>(node.number().value_or(default_value), 0, 1e9));
}

RunnerTest ReadPluginTest(JsonNode node) {
  return {node["container"].ToText(), node["name"].ToText(), node["variant"].ToText(),
          ReadPluginNumber(node["occurrence"], 1),
          node[node["displayName"] ? "displayName" : "container"].ToText()};
}

void ReadPluginSteps(JsonNode parent, uint64_t parent_id, Execution& execution) {
  for (const JsonNode node : parent["steps"].items()) {
    Step step{.parent = parent_id,
              .name = node["name"].ToText(),
              .status = node["failure"] ? StepStatus::kError : StepStatus::kOk,
              .duration = formats::MillisToDuration(node["duration"].number()).value_or(Millis())};
    if (node["failure"]) step.failure = ReadPluginFailure(node["failure"]);
    ReadPluginSteps(node, formats::AddStep(std::move(step), execution), execution);
  }
}

Result<Execution> ReadPluginAttempt(JsonNode node, formats::EmbeddedFiles& embedded_files) {
  Execution execution{
      .start = formats::EpochToInstant(node["start"].number()),
      .duration = formats::MillisToDuration(node["duration"].number()).value_or(Millis()),
      .output = node["output"].ToText()};
  const Verdict verdict = TRY(formats::RequireVerdict(node["status"].text()));
  if (verdict == Verdict::kSkipped) formats::MarkSkipped(node["skipReason"].text(), execution);
  if (verdict == Verdict::kFailed) {
    for (const JsonNode failure : node["failures"].items())
      formats::AddFailure(ReadPluginFailure(failure), execution);
    execution.verdict = verdict;
  }
  for (const JsonNode label : node["labels"].items()) {
    const std::vector<JsonNode> pair = label.items();
    if (pair.size() == 2) formats::AddLabel(pair[0].text(), pair[1].text(), execution);
  }
  for (const JsonNode attachment : node["attachments"].items()) {
    Artifact artifact{.name = attachment["name"].ToText(),
                      .content_type = attachment["contentType"].ToText(),
                      .path = attachment["path"].ToText()};
    if (artifact.path.empty()) {
      formats::AddEmbeddedArtifact(std::move(artifact),
                                   formats::DecodeBase64OrText(attachment["base64"].text()),
                                   execution, embedded_files);
    } else {
      formats::AddArtifact(std::move(artifact), execution);
    }
  }
  ReadPluginSteps(node, 0, execution);
  return execution;
}

class PluginEventReader {
 public:
  explicit PluginEventReader(const RecordedNameReader& read_name) : read_name_(read_name) {}

  Status ReadEvent(JsonNode event) {
    const std::string_view kind = event["event"].text();
    if (kind == "start") {
      if (std::exchange(has_started_, true))
        return InvalidInput("the command started the test runner more than once");
      if (const auto seed = event["seed"].number()) run_.seed = static_cast<int64_t>(*seed);
    } else if (kind == "reporter") {
      run_.has_reporter = true;
    } else if (kind == "file") {
      files_.push_back(ReadPluginTest(event["file"]));
    } else if (kind == "collect") {
      ReadCollection(event);
    } else if (kind == "begin" || kind == "result") {
      return ReadProgress(event, /*is_running=*/kind == "begin");
    } else if (kind == "error") {
      ReadError(event);
    } else if (kind == "listener") {
      run_.containers_with_exit_listener.insert(event["container"].ToText());
    } else if (kind == "end") {
      run_.has_ended = true;
    }
    return {};
  }

  PluginRun Finish(const ExitStatus& status) && {
    if (!run_.has_ended || !crashes_.empty()) AttributeCrashes(status);
    FindUnexecutedTests();
    const bool has_failed_test = BuildExecutions();
    if (!status.ok() && !has_failed_test && report_.job.errors.empty()) {
      report_.job.errors.push_back(
          {.message = Format("the command {} without a failed test", status.ToString())});
    }
    run_.results.reports.push_back(std::move(report_));
    return std::move(run_);
  }

 private:
  struct Repetition {
    std::vector<Execution> attempts;
    bool is_running = false;

    bool has_failed() const {
      return !attempts.empty() && attempts.back().verdict == Verdict::kFailed;
    }
  };

  struct TestState {
    TestName name;
    std::string environment;
    std::string worker;
    std::map<uint32_t, Repetition> repetitions;
    bool is_collected = false;
    size_t first_execution_index = 0;
    size_t execution_count = 0;

    bool has_result() const {
      return std::ranges::any_of(repetitions,
                                 [](const auto& entry) { return !entry.second.attempts.empty(); });
    }
  };
  using TestEntry = std::pair<const RunnerTest, TestState>;

  struct Crash {
    std::string container;  // It is empty if the runner does not name the file.
    Failure failure;
  };

  TestEntry& GetTestEntry(JsonNode node) {
    const auto [entry, is_new] = tests_.try_emplace(ReadPluginTest(node));
    if (is_new) run_.declaration_indexes[entry->first] = ReadPluginNumber(node["index"], 0);
    // RSpec derives the description of some examples from their expectations.
    entry->second.name = read_name_(node["recorded"]);
    entry->second.environment = formats::MakeBrowserEnvironment(node["recorded"]["browser"].text());
    return *entry;
  }

  void ReadCollection(JsonNode event) {
    has_collection_ = true;
    if (event["completedFile"]) completed_files_.insert(ReadPluginTest(event["completedFile"]));
    for (const JsonNode node : event["tests"].items()) {
      auto& [test, state] = GetTestEntry(node);
      if (!std::exchange(state.is_collected, true)) run_.collected_tests.push_back(test);
    }
  }

  Status ReadProgress(JsonNode event, bool is_running) {
    if (!event["test"]) return InvalidInput("the event has no test");
    TestEntry& entry = GetTestEntry(event["test"]);
    TestState& state = entry.second;
    if (state.repetitions.empty()) started_tests_.push_back(&entry);
    Repetition& repetition = state.repetitions[ReadPluginNumber(event["repetition"], 0)];
    repetition.is_running = is_running;
    if (is_running) {
      state.worker = event["worker"].ToText();
      return {};
    }
    std::vector<Execution> attempts;
    for (const JsonNode node : event["attempts"].items())
      attempts.push_back(TRY(ReadPluginAttempt(node, report_.embedded_files)));
    // Only a list that includes the failure can supersede it.
    if (!repetition.has_failed() || formats::HasFailedExecution(attempts))
      repetition.attempts = std::move(attempts);
    return {};
  }

  void ReadError(JsonNode event) {
    Failure failure = ReadPluginFailure(event["failure"]);
    std::string container = event["container"].ToText();
    if (event["kind"].text() == "crash") {
      crashes_.push_back({std::move(container), std::move(failure)});
      return;
    }
    run_.results.has_build_error |= event["kind"].text() == "build";
    AddError(container, std::move(failure));
  }

  void AddError(std::string_view container, Failure failure) {
    formats::SelectFailureMessage({}, {}, failure);
    if (!container.empty()) failure.message = Format("{}: {}", container, failure.message);
    report_.job.errors.push_back(std::move(failure));
  }

  // Fails the tests that were running. A crash that none of them explains becomes an error.
  void AttributeCrashes(const ExitStatus& status) {
    std::set<std::string> crashed_containers;
    for (TestEntry* entry : started_tests_) {
      for (auto& [number, repetition] : entry->second.repetitions) {
        if (!repetition.is_running) continue;
        const std::string& container = entry->first.container;
        crashed_containers.insert(container);
        const auto crash = std::ranges::find_if(crashes_, [&](const Crash& item) {
          return item.container.empty() || item.container == container;
        });
        formats::AddFailure({.message = "the process ended during the test",
                             .stack = crash == crashes_.end() ? "the runner " + status.ToString()
                                                              : crash->failure.message},
                            repetition.attempts.emplace_back());
      }
    }
    const bool explains_unnamed_crashes =
        std::ranges::count(crashes_, "", &Crash::container) <= std::ssize(crashed_containers);
    for (const Crash& crash : crashes_) {
      if (crash.container.empty() ? explains_unnamed_crashes
                                  : crashed_containers.contains(crash.container)) {
        continue;
      }
      AddError(crash.container, crash.failure);
      run_.results.has_build_error |= !crash.container.empty() && !HasTests(crash.container);
    }
    if (!run_.has_ended && crashed_containers.empty() && !run_.results.has_build_error)
      AddError("",
               {.message = Format("the runner {} before the end of the run", status.ToString())});
  }

  bool HasTests(const std::string& container) const {
    const auto entry = tests_.lower_bound({.container = container, .occurrence = 0});
    return entry != tests_.end() && entry->first.container == container;
  }

  void FindUnexecutedTests() {
    std::vector<RunnerTest> unexecuted_tests;
    for (const RunnerTest& test : run_.collected_tests) {
      if (!tests_.at(test).has_result()) unexecuted_tests.push_back(test);
    }
    std::map<std::string_view, int> variant_counts;
    for (const RunnerTest& file : files_) ++variant_counts[file.container];
    run_.has_collected_all_tests = has_collection_;
    bool is_known = has_collection_;
    for (const RunnerTest& file : files_) {
      if (completed_files_.contains(file)) continue;
      run_.has_collected_all_tests = false;
      // An element without a name counts as executed once its container has any result.
      is_known &= variant_counts[file.container] == 1 && !HasTests(file.container);
      unexecuted_tests.push_back(file);
    }
    if (is_known) run_.results.unexecuted_tests = std::move(unexecuted_tests);
  }

  // Adds the attempts to the report, and returns whether any test finally failed.
  bool BuildExecutions() {
    // Ingest numbers duplicate names by their position, which must not depend on the run's order.
    std::vector<TestEntry*> entries = started_tests_;
    std::ranges::stable_sort(entries, {}, [&](const TestEntry* entry) {
      const RunnerTest& test = entry->first;
      return std::tie(test.variant, test.container, run_.declaration_indexes[test]);
    });
    std::vector<Execution>& executions = report_.job.executions;
    bool has_failed_test = false;
    for (TestEntry* entry : entries) {
      TestState& state = entry->second;
      state.first_execution_index = executions.size();
      // A passing repetition does not make up for a failed one, so the failed ones come last.
      std::vector<Repetition*> repetitions;
      for (auto& [number, repetition] : state.repetitions) repetitions.push_back(&repetition);
      std::ranges::stable_sort(repetitions, {}, &Repetition::has_failed);
      has_failed_test |= repetitions.back()->has_failed();
      for (Repetition* repetition : repetitions) {
        for (Execution& attempt : repetition->attempts) {
          attempt.name = state.name;
          attempt.environment = state.environment;
          attempt.attempt = static_cast<uint32_t>(++state.execution_count);
          executions.push_back(std::move(attempt));
        }
      }
    }
    formats::SelectFailureMessages(executions);
    for (const TestEntry* entry : started_tests_) {
      const TestState& state = entry->second;
      for (size_t i = 0; i < state.execution_count; ++i)
        run_.results.tests.push_back(
            {entry->first, 0, state.first_execution_index + i, state.worker});
    }
    return has_failed_test;
  }

  const RecordedNameReader& read_name_;
  PluginRun run_;
  formats::ReportFile report_{.format = "runner events"};
  std::map<RunnerTest, TestState> tests_;
  std::vector<TestEntry*> started_tests_;  // In the order of execution.
  std::vector<RunnerTest> files_;
  std::set<RunnerTest> completed_files_;
  std::vector<Crash> crashes_;
  bool has_started_ = false;
  bool has_collection_ = false;
};

}  // namespace

Result<PluginRun> ReadPluginEvents(std::string_view events, const ExitStatus& status,
                                   const RecordedNameReader& read_name) {
  PluginEventReader reader(read_name);
  // A process that outlives the runner may still be writing the last line.
  events = events.substr(0, events.rfind('\n') + 1);
  TRY(formats::ReadJsonLines(events, "\"event\"",
                             [&](JsonNode event) { return reader.ReadEvent(event); }));
  return std::move(reader).Finish(status);
}

}  // namespace testscope::runners
