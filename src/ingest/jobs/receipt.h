#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/ids.h"
#include "model/job.h"
#include "model/results.h"

namespace testscope::ingest {

// The result of recording one job.
struct Receipt {
  std::string project;
  RunId run{};  // The first run, if the job spans several environments.
  bool failed = false;
  bool deduplicated = false;  // True if the job was already stored.
  bool on_default_branch = false;
  Counts counts;
  int64_t quarantined_count = 0;  // Number of failed tests that are quarantined.
  // True if only quarantined tests failed, with no crash. An UploadDestination also requires that
  // the gate passes the job.
  bool excused = false;
  std::string stage;
  Shard shard;
  std::vector<std::string> warnings;
};

struct SpanReceipt {
  int64_t rejected_spans = 0;
  std::string message;  // The reason why the first rejected span was rejected.
  // One receipt per job of each trace that the upload marks as complete.
  std::vector<Receipt> jobs;
};

}  // namespace testscope::ingest
