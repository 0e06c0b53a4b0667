#include "collector/output/outcome.h"

#include <algorithm>

namespace testscope::collector {

ExitCode TestOutcome::code() const {
  if (fault) return fault->code;
  return std::ranges::all_of(assertion_results, &AssertionResult::passed) ? ExitCode::kPassed
                                                                          : ExitCode::kFailed;
}

std::string_view TestOutcome::status() const {
  return fault ? "error" : code() == ExitCode::kPassed ? "passed" : "failed";
}

ExitCode RunOutcome::code() const {
  for (const ExitCode code :
       {ExitCode::kCollectorUnavailable, ExitCode::kExecutionError, ExitCode::kFailed}) {
    if (std::ranges::count(tests, code, &TestOutcome::code) > 0) return code;
  }
  return ExitCode::kPassed;
}

size_t RunOutcome::CountByStatus(std::string_view status) const {
  return std::ranges::count(tests, status, &TestOutcome::status);
}

}  // namespace testscope::collector
