#pragma once

#include <cstdint>

#include "base/enum_names.h"
#include "base/time.h"
#include "model/run.h"

namespace testscope {

// The status of a run or job as it is shown at a given time. Unlike the stored RunStatus, it
// distinguishes an unfinished run that is still reporting from one that has stopped.
enum class RunState : uint8_t { kRunning, kInterrupted, kPassed, kFailed, kCancelled };
BOOST_DESCRIBE_ENUM(RunState, kRunning, kInterrupted, kPassed, kFailed, kCancelled)

RunState GetRunState(RunStatus status, Instant updated_at, Instant now);

inline RunState GetRunState(const Run& run, Instant now) {
  return GetRunState(run.status, run.updated_at, now);
}

}  // namespace testscope
