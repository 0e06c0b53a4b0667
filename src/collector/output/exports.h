#pragma once

#include <filesystem>
#include <string>

#include "base/json.h"
#include "collector/output/outcome.h"
#include "collector/runtime/session.h"
#include "model/job.h"

// These functions serialize results in machine-readable formats.
namespace testscope::collector {

json::object RunToJson(const RunOutcome& run);
json::object PlanToJson(const Session& session);
json::object FaultToJson(const Fault& fault);

std::string RunToJunitXml(const RunOutcome& run);

// Adds the tests of `run` to `job`, counting errors as failures. The test file path is made
// relative to `workspace`. Times, exit code and key that `job` already has are not overwritten.
void AddResultsToJob(const RunOutcome& run, const std::filesystem::path& workspace, Job& job);

}  // namespace testscope::collector
