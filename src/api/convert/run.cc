#include "api/convert/run.h"

#include "analysis/suite/line_coverage.h"
#include "report/document/rounding.h"

namespace testscope::api {

RunSummary ToRunSummary(const Run& run, Instant now) {
  const Source& source = run.source;
  return {.id = run.id,
          .status = GetRunState(run, now),
          .cycle = run.cycle,
          .environment = NullIfEmpty(run.environment),
          .commit = NullIfEmpty(source.commit),
          .head_commit = NullIfEmpty(source.head_commit),
          .branch = NullIfEmpty(source.branch),
          .base_branch = NullIfEmpty(source.base_branch),
          .pull_request = NullIfZero(source.pull_request),
          .provider = NullIfEmpty(source.provider),
          .ci_run_id = NullIfEmpty(source.ci_run_id),
          .attempt = source.attempt,
          .url = NullIfEmpty(source.url),
          .trigger = NullIfEmpty(source.trigger),
          .local = source.local,
          .started_at = run.start,
          .duration_ms = run.wall_time,
          .ci_time_ms = run.ci_time,
          .counts = ToTestCounts(run.counts),
          .complete = run.complete(),
          .crashed = run.crashed,
          .partial = run.partial,
          .coverage_pct = analysis::GetCoveragePercent(run).transform(
              [](double percent) { return report::RoundPercent(percent, 2); })};
}

RunTest ToRunTest(const Catalog& catalog, FingerprintId fingerprint) {
  const TestName& name = catalog.fingerprint(fingerprint).name;
  return {catalog.test_of(fingerprint), FormatDisplayName(name), name.file_path};
}

RunResult ToRunResult(const Catalog& catalog, const analysis::TestResult& result) {
  return {ToRunTest(catalog, result.fingerprint), result.verdict, result.duration,
          NullIfEmpty(result.message)};
}

}  // namespace testscope::api
