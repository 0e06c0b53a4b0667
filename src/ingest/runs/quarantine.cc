#include "ingest/runs/quarantine.h"

#include <algorithm>
#include <map>
#include <utility>

#include "ingest/runs/verdicts.h"
#include "store/tables/quarantines.h"
#include "store/tables/runs.h"

namespace testscope::ingest {
namespace {

// The fingerprint and the duplicate index.
using TestNameKey = std::pair<std::string_view, uint32_t>;

using TestsByName = std::map<TestNameKey, TestId>;

// Returns the names in `cycle` of the sorted `tests`.
TestsByName IndexTestNames(const Catalog& catalog, std::string_view cycle,
                           const std::vector<TestId>& tests) {
  TestsByName names;
  for (uint32_t id = 1; !tests.empty() && id < catalog.id_limit(); ++id) {
    const TestId test = catalog.test_of(FingerprintId{id});
    if (!std::ranges::binary_search(tests, test)) continue;
    const Fingerprint& fingerprint = catalog.fingerprint(FingerprintId{id});
    if (fingerprint.cycle == cycle)
      names[{fingerprint.name.fingerprint, fingerprint.name.duplicate_index}] = test;
  }
  return names;
}

std::vector<TestId> FindFailedTests(const TestsByName& names, const JobPartition& partition) {
  std::map<TestNameKey, Verdict> verdicts;
  for (const Execution& execution : partition.executions) {
    const TestNameKey name{execution.name.fingerprint, execution.name.duplicate_index};
    if (names.contains(name)) verdicts[name] = CombineVerdicts(verdicts[name], execution.verdict);
  }
  std::vector<TestId> failed_tests;
  for (const auto& [name, verdict] : verdicts) {
    if (verdict == Verdict::kFailed) failed_tests.push_back(names.at(name));
  }
  return failed_tests;
}

}  // namespace

Status AddQuarantineToReceipt(store::Connection& db, const store::Project& project,
                              const Catalog& catalog, const JobPlan& plan, Receipt& receipt) {
  if (receipt.counts.failed == 0) return {};
  const Job& job = plan.partitions.front().head.job;
  const auto run = TRY(store::FindRun(db, project.id, receipt.run));
  const QuarantineIndex quarantines = TRY(store::LoadQuarantineIndex(db, project.id, catalog));
  const TestsByName names = IndexTestNames(catalog, job.details.cycle,
                                           quarantines.ListTests(run ? run->start : *job.start));
  if (names.empty()) return {};
  bool excused = true;
  for (const JobPartition& partition : plan.partitions) {
    const store::JobHeader& head = partition.head;
    const std::vector<TestId> failed_tests = FindFailedTests(names, partition);
    receipt.quarantined_count += std::ssize(failed_tests);
    excused = excused && std::ssize(failed_tests) == partition.counts.failed && !head.crashed &&
              head.finished && !head.job.cancelled;
  }
  receipt.excused = excused;
  return {};
}

}  // namespace testscope::ingest
