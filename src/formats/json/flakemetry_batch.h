#pragma once

#include <string>

#include "base/error.h"
#include "model/job.h"

namespace testscope::formats {

// Parses the run batch that Flakemetry's reporters post to /v1/ingest. An error names the invalid
// member, such as "executions.3.status". The batch does not identify a project.
Result<Job> ReadFlakemetryBatch(std::string body);

}  // namespace testscope::formats
