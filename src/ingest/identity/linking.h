#pragma once

#include "ingest/identity/test_index.h"
#include "ingest/runs/known_tests.h"
#include "model/run.h"

namespace testscope::ingest {

// Links the tests that a complete `run` shows to have been moved or renamed. First removes the
// links that were created from an earlier, incomplete state of the same run.
Status LinkTests(store::Connection& db, TestIndex& index, const Run& run, const Results& results,
                 const KnownFingerprints& known_tests);

}  // namespace testscope::ingest
