#pragma once

#include "ingest/identity/test_index.h"
#include "model/results.h"

namespace testscope::ingest {

// Removes links until no two fingerprints in `results` belong to the same test. For each such pair,
// the newest link between them is removed.
Status SplitCooccurringTests(store::Connection& db, TestIndex& index, const Results& results);

// Makes each fingerprint in `results` the current name of its test.
Status UpdateCurrentNames(store::Connection& db, TestIndex& index, const Results& results);

// Removes the link to `next` and prevents it from being linked again automatically.
Status SplitTest(store::Connection& db, TestIndex& index, FingerprintId next);

// Links `next` to `previous` so that it continues that test's history. They must be different tests
// of the same cycle.
Status MergeTests(store::Connection& db, TestIndex& index, TestId previous, TestId next,
                  Instant now);

}  // namespace testscope::ingest
