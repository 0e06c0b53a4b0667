#pragma once

#include <cstdint>

#include "model/ids.h"
#include "model/job.h"
#include "model/run.h"

namespace testscope {

// Summarizes the part of a job that belongs to one run.
struct JobSummary {
  JobId id{};
  Job job;  // Has start and duration set; omits executions and coverage.
  RunStatus status = RunStatus::kUnfinished;
  Counts counts;
  bool crashed = false;
};

struct AttemptDetail {
  JobId job{};
  uint32_t number = 1;
  Execution execution;
};

}  // namespace testscope
