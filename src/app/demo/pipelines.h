#pragma once

#include <random>
#include <vector>

#include "app/demo/suite.h"
#include "model/job.h"

namespace testscope::app::demo {

class RandomGenerator {
 public:
  double NextInRange(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_()) / 0x1p32;
  }
  bool NextBool(double probability) { return NextInRange(0, 1) < probability; }
  size_t NextIndex(size_t limit) { return engine_() % limit; }

 private:
  std::mt19937 engine_{180};
};

// An event that affects a whole pipeline. kFlakyFailure forces one of its flaky tests to fail.
enum class PipelineIncident { kNone, kCrash, kOutage, kCancelled, kFlakyFailure };

// One CI pipeline for one commit.
struct Pipeline {
  Instant start;
  double age = 0;
  Source source;
  PipelineIncident incident = PipelineIncident::kNone;
  std::string only_area;               // If not empty, only this area's unit tests run.
  const Test* failing_test = nullptr;  // A test that fails on this commit only.
};

Instant AgeToInstant(Instant now, double age);

// Returns the pipelines, oldest first. Also adds faults to `suites` that break some unscripted
// tests on the default branch for a few hours. The pipelines point into `suites`.
std::vector<Pipeline> PlanPipelines(Suites& suites, Instant now, RandomGenerator& random);

// Appends to `jobs` the jobs of all cycles of `pipeline`, and a rerun of each job that failed only
// because of flaky tests.
void RunPipeline(const Pipeline& pipeline, const Suites& suites, RandomGenerator& random,
                 std::vector<Job>& jobs);

// The failure messages that the outage and the nightly backup cause.
inline constexpr std::string_view kOutageMessage =
    "connection to the database at db:5432 failed: Connection refused";
inline constexpr std::string_view kBackupMessage =
    "canceling statement due to lock timeout: the table is being backed up";

}  // namespace testscope::app::demo
