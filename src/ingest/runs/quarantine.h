#pragma once

#include "ingest/jobs/job_plan.h"
#include "ingest/jobs/receipt.h"
#include "model/catalog.h"
#include "store/tables/projects.h"

namespace testscope::ingest {

// Sets `receipt.quarantined` and `receipt.excused` for the job of `plan`.
Status AddQuarantineToReceipt(store::Connection& db, const store::Project& project,
                              const Catalog& catalog, const JobPlan& plan, Receipt& receipt);

}  // namespace testscope::ingest
