#pragma once

#include <functional>

#include "ingest/jobs/job_plan.h"
#include "ingest/jobs/receipt.h"
#include "model/catalog.h"
#include "store/tables/projects.h"

namespace testscope::ingest {

// Returns the receipt of the job of `plan`, which is stored in `run`. The run must have been
// refreshed. `get_catalog` is called only if a test failed.
Result<Receipt> BuildReceipt(store::Connection& db, const store::Project& project,
                             const std::function<Result<const Catalog*>()>& get_catalog,
                             const JobPlan& plan, RunId run, bool deduplicated);

}  // namespace testscope::ingest
