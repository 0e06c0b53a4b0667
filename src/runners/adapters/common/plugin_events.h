#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_node.h"
#include "runners/adapter.h"

// Reads the events that the plugins in reporters/plugins write. Each line is a JSON object whose
// `event` is one of these:
//
//   start     The runner has read its configuration. `seed` is set if it shuffles tests.
//   reporter  Testscope's own reporter is configured.
//   file      `file` will run. Its tests are unknown until a `collect` has it as `completedFile`.
//   collect   `tests` will run.
//   begin     The `repetition` of `test` has started in `worker`.
//   result    The `attempts` of that repetition so far. They replace those of an earlier result.
//   error     A `failure` outside tests. Its `kind` may be "build" or "crash".
//   listener  The process of `container` has an exit listener, which may fail it.
//   end       The runner has finished, possibly after fail-fast.
//
// protocol.cjs has the types of the fields.
namespace testscope::runners {

struct PluginRun {
  ProcessResults results;
  std::vector<RunnerTest> collected_tests;  // In the order of collection.
  // The position of each test among the declarations of its file.
  std::map<RunnerTest, size_t> declaration_indexes;
  std::set<std::string> containers_with_exit_listener;
  bool has_collected_all_tests = false;
  bool has_ended = false;
  bool has_reporter = false;
  std::optional<int64_t> seed;
};

// Converts the `recorded` member of a test in an event.
using RecordedNameReader = std::function<TestName(JsonNode recorded)>;

// Reads `events`, which a process that ended with `status` wrote. Fails if they are malformed or
// come from several runners.
Result<PluginRun> ReadPluginEvents(std::string_view events, const ExitStatus& status,
                                   const RecordedNameReader& read_name);

}  // namespace testscope::runners
