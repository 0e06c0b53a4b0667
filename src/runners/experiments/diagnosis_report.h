#pragma once

#include <cstdint>
#include <optional>

#include "model/diagnosis.h"
#include "runners/experiments/session.h"

namespace testscope::runners {

// The conclusion of the experiments.
struct CauseFinding {
  FlakeCause cause = FlakeCause::kNotReproduced;
  RunCondition condition;  // The one under which the test fails.
  RunCondition control;
  std::optional<double> p_value;
  // The processes under `condition`, each of `repeat_count` attempts, that did not select it.
  FailureCounts processes;
  int64_t repeat_count = 1;
  int64_t max_repeat_count = 1;  // The number of attempts that are cheap in one process.
  bool was_suite_too_slow = false;
  bool was_cpu_busy = false;  // Other programs kept `timing` from being ruled out.
};

Diagnosis DescribeFinding(const ExperimentSession& session, const CauseFinding& finding);

}  // namespace testscope::runners
