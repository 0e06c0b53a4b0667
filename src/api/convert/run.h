#pragma once

#include "analysis/search/run_results.h"
#include "api/types/run.h"
#include "api/types/run_result.h"
#include "model/catalog.h"
#include "model/run.h"

namespace testscope::api {

// `now` distinguishes a running run from an interrupted one.
RunSummary ToRunSummary(const Run& run, Instant now);

RunTest ToRunTest(const Catalog& catalog, FingerprintId fingerprint);
RunResult ToRunResult(const Catalog& catalog, const analysis::TestResult& result);

}  // namespace testscope::api
