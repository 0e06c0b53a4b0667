#pragma once

#include <optional>
#include <vector>

#include "runners/retries/retry_session.h"

namespace testscope::runners {

// Runs the tests that fail-fast or a crash kept from running, and adds them to the log. The
// executed tests run again before them, as in a normal run. `unexecuted_tests` is that member of
// the first run. Returns whether every test has a result now, or nullopt if the runner gives no way
// to know.
std::optional<bool> RunUnexecutedTests(std::optional<std::vector<RunnerTest>> unexecuted_tests,
                                       RetrySession& session);

}  // namespace testscope::runners
