#pragma once

#include <cstddef>
#include <string>

#include "api/types/analysis_scope.h"
#include "base/error.h"
#include "export/export_context.h"
#include "export/response_files.h"

// Selects the API responses to export so that the web app works without a server. Each list is
// exported completely, as an array of pages. If there is only one run, its results replace the list
// of tests.
namespace testscope::site {

struct ExportPlan {
  // Applies to the analyses. `until` and `cycle` also filter the lists, `branch` the run list and
  // `owner` the test list. The results of an exported run are never filtered.
  api::AnalysisScope scope;
  std::string title;  // The title of the reports.
  // Whether to also export the reports for the other periods and for each cycle.
  bool include_all_reports = false;
  // The maximum number of runs with their own page. The order of priority is each lane's latest
  // run, the newest runs, then the runs that reports refer to.
  size_t max_runs = 0;
  // The maximum number of results over all exported runs. The first run is exported even if it
  // exceeds this.
  size_t max_results = 0;
  // The maximum number of tests exported with their history. Tests that failed or that reports
  // refer to come first.
  size_t max_tests = 0;
  // The route to open first. If there is only one run, that run's page opens instead.
  std::string home_path;
};

// Fetches the responses that `plan` selects and passes them to `sink`. "manifest.json" is written
// last.
Status ExportResponses(const ExportContext& context, const ExportPlan& plan, FileSink sink);

}  // namespace testscope::site
