#include "ingest/jobs/receipt_builder.h"

#include "ingest/runs/quarantine.h"
#include "model/default_branch.h"

namespace testscope::ingest {

Result<Receipt> BuildReceipt(store::Connection& db, const store::Project& project,
                             const std::function<Result<const Catalog*>()>& get_catalog,
                             const JobPlan& plan, RunId run, bool deduplicated) {
  const store::JobHeader& head = plan.partitions.front().head;
  Receipt receipt{.project = project.name, .run = run, .deduplicated = deduplicated};
  for (const JobPartition& partition : plan.partitions) {
    for (const auto count : {&Counts::passed, &Counts::failed, &Counts::skipped, &Counts::flaky}) {
      receipt.counts.*count += partition.counts.*count;
    }
  }
  receipt.stage = head.job.details.stage;
  receipt.shard = head.job.details.shard;
  receipt.failed = head.crashed || receipt.counts.failed > 0;
  if (receipt.counts.failed > 0) {
    TRY(AddQuarantineToReceipt(db, project, *TRY(get_catalog()), plan, receipt));
  }
  receipt.on_default_branch =
      IsOnDefaultBranch(head.job.details.source, TRY(store::ReadDefaultBranch(db, project)));
  return receipt;
}

}  // namespace testscope::ingest
