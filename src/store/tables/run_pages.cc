#include "store/tables/run_pages.h"

#include "store/codec/block.h"
#include "store/tables/runs.h"

namespace testscope::store {
namespace {

Status AppendResultPage(std::string_view block, Results& results) {
  Results page;
  TRY(DecodeResults(block, page));
  for (FailureDetails& details : page.failure_details) {
    details.index += results.size();
    results.failure_details.push_back(std::move(details));
  }
  results.fingerprint.append_range(page.fingerprint);
  results.verdict.append_range(page.verdict);
  results.duration_ms.append_range(page.duration_ms);
  return {};
}

}  // namespace

Result<std::optional<RunTotals>> FindRunTotals(Connection& db, ProjectId project, RunId run) {
  const auto record = TRY(db.QueryBytes(
      "SELECT totals FROM run_totals WHERE project = $1 AND run = $2", {project, run}));
  if (!record) return std::nullopt;
  return DecodeRecord<RunTotals>(*record);
}

Status SaveRunTotals(Connection& db, ProjectId project, RunId run, const RunTotals& totals) {
  return db.Execute(
      "INSERT INTO run_totals (project, run, totals) VALUES ($1, $2, $3) "
      "ON CONFLICT (project, run) DO UPDATE SET totals = excluded.totals",
      {project, run, Blob{EncodeRecord(totals)}});
}

Status DeleteRunTotals(Connection& db, ProjectId project, RunId run) {
  return db.Execute("DELETE FROM run_totals WHERE project = $1 AND run = $2", {project, run});
}

Status SplitResultsIntoPages(Connection& db, ProjectId project, RunId run) {
  if (TRY(db.QueryInteger("SELECT 1 FROM run_result_pages WHERE project = $1 AND run = $2 LIMIT 1",
                          {project, run})))
    return {};
  const Results results = TRY(ReadResults(db, project, run));
  TRY(WriteResultPages(db, project, run, results));
  if (results.size() == 0) {
    TRY(db.Execute(
        "INSERT INTO run_result_pages (project, run, page, results) VALUES ($1, $2, 0, $3)",
        {project, run, Blob{EncodeResults(results)}}));
  }
  return db.Execute("UPDATE run_results SET results = $3 WHERE project = $1 AND run = $2",
                    {project, run, Blob{}});
}

Result<Results> ReadResultPages(Connection& db, ProjectId project, RunId run,
                                const std::set<uint32_t>& pages) {
  Results results;
  for (const uint32_t page : pages) {
    TRY(db.Query(
        "SELECT results FROM run_result_pages WHERE project = $1 AND run = $2 AND page = $3",
        {project, run, page},
        [&](const Row& row) { return AppendResultPage(row.GetBytes(0), results); }));
  }
  return results;
}

Result<std::optional<Results>> ReadAllResultPages(Connection& db, ProjectId project, RunId run) {
  std::optional<Results> results;
  TRY(db.Query("SELECT results FROM run_result_pages WHERE project = $1 AND run = $2 ORDER BY page",
               {project, run}, [&](const Row& row) {
                 return AppendResultPage(row.GetBytes(0), results ? *results : results.emplace());
               }));
  return results;
}

Status WriteResultPages(Connection& db, ProjectId project, RunId run, const Results& results) {
  auto details = results.failure_details.begin();
  for (size_t index = 0; index < results.size();) {
    const uint32_t page_number = GetResultPage(results.fingerprint[index]);
    Results page;
    for (; index < results.size() && GetResultPage(results.fingerprint[index]) == page_number;
         ++index) {
      if (details != results.failure_details.end() && details->index == index)
        page.failure_details.emplace_back(*details++).index = page.size();
      page.fingerprint.push_back(results.fingerprint[index]);
      page.verdict.push_back(results.verdict[index]);
      page.duration_ms.push_back(results.duration_ms[index]);
    }
    TRY(db.Execute(
        "INSERT INTO run_result_pages (project, run, page, results) VALUES ($1, $2, $3, $4) "
        "ON CONFLICT (project, run, page) DO UPDATE SET results = excluded.results",
        {project, run, page_number, Blob{EncodeResults(page, CompressionGoal::kSpeed)}}));
  }
  return {};
}

Status DeleteResultPages(Connection& db, ProjectId project, RunId run) {
  return db.Execute("DELETE FROM run_result_pages WHERE project = $1 AND run = $2", {project, run});
}

}  // namespace testscope::store
